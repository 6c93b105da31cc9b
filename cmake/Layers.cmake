# A layer is a folder of src/ and a target, and includes only the layers that it says it uses.

# The files of a target are compiled in batches, which share the work on the standard library's
# templates. So a name that is local to one file must be unique in its folder.
function(litejet_compile_in_batches target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${LITEJET_BATCHES}
                                             UNITY_BUILD_BATCH_SIZE 10)
endfunction()

# litejet_add_layer(FOLDER STATIC|OBJECT [TARGET name] [USES layer...] [SOURCES file...]
#                   [EXCLUDE regex])
# The target is litejet_FOLDER by default. SOURCES adds to the folder's C++ files.
function(litejet_add_layer folder kind)
  cmake_parse_arguments(PARSE_ARGV 2 layer "" "TARGET;EXCLUDE" "USES;SOURCES")
  if(NOT layer_TARGET)
    set(layer_TARGET litejet_${folder})
  endif()
  set(root ${PROJECT_SOURCE_DIR}/src)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${root}/${folder}/*.cpp ${root}/${folder}/*.h)

  set(checked ${PROJECT_BINARY_DIR}/layers/${folder}.checked)
  set(script ${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake)
  add_custom_command(OUTPUT ${checked} DEPENDS ${files} ${script} VERBATIM
    COMMENT "Checking the includes of src/${folder}"
    COMMAND ${CMAKE_COMMAND} -DROOT=${root} -DLAYER=${folder} "-DUSES=${layer_USES}" -P ${script}
    COMMAND ${CMAKE_COMMAND} -E touch ${checked})

  if(layer_EXCLUDE)
    list(FILTER files EXCLUDE REGEX ${layer_EXCLUDE})
  endif()
  add_library(${layer_TARGET} ${kind} ${files} ${layer_SOURCES} ${checked})
  add_library(layer::${folder} ALIAS ${layer_TARGET})
  list(TRANSFORM layer_USES PREPEND layer::)
  target_link_libraries(${layer_TARGET} PUBLIC ${layer_USES})
  litejet_compile_in_batches(${layer_TARGET})
  if(layer_USES)
    target_precompile_headers(${layer_TARGET} REUSE_FROM litejet_base)
  endif()
endfunction()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/layers)
