target_link_libraries(litejet_validation_core PUBLIC litejet)
# The colours that a short palette lacks are then black, and not what the stack held.
set_source_files_properties(stb.c TARGET_DIRECTORY litejet_validation_core PROPERTIES
                            SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_OPTIONS "-w;-fvisibility=hidden;-ftrivial-auto-var-init=zero")
# The library starts the command as its child.
file(RELATIVE_PATH bin_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
target_compile_definitions(litejet_validation_core PRIVATE LITEJET_BIN_FROM_LIB="${bin_from_lib}")

add_library(litejet_validation SHARED)
add_library(litejet::validation ALIAS litejet_validation)
target_link_libraries(litejet_validation PRIVATE litejet_validation_core PUBLIC litejet)
target_link_options(litejet_validation PRIVATE LINKER:--no-undefined
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(litejet_validation PROPERTIES EXPORT_NAME validation INSTALL_RPATH $ORIGIN)
if(SKBUILD)
  set_target_properties(litejet_validation PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
