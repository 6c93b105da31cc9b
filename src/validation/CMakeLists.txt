litejet_require_header(stb/stb_image.h libstb-dev)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(litejet_validation_core OBJECT ${sources} stb.c)
target_link_libraries(litejet_validation_core PUBLIC litejet_runtime litejet)
# The colours that a short palette lacks are then black, and not what the stack held.
set_source_files_properties(stb.c PROPERTIES COMPILE_OPTIONS
                            "-w;-fvisibility=hidden;-ftrivial-auto-var-init=zero")
# The library starts the command as its child.
file(RELATIVE_PATH bin_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
set_source_files_properties(child.cpp PROPERTIES
                            COMPILE_DEFINITIONS LITEJET_BIN_FROM_LIB="${bin_from_lib}")

add_library(litejet_validation SHARED)
add_library(litejet::validation ALIAS litejet_validation)
target_link_libraries(litejet_validation PRIVATE litejet_validation_core PUBLIC litejet)
target_link_options(litejet_validation PRIVATE LINKER:--no-undefined
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(litejet_validation PROPERTIES EXPORT_NAME validation INSTALL_RPATH $ORIGIN)
if(SKBUILD)
  set_target_properties(litejet_validation PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
