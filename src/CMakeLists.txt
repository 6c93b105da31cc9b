set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(generated ${PROJECT_BINARY_DIR}/generated)

set(settings_folder ${generated}/include/tensorflow/lite/experimental/acceleration/configuration)
litejet_compile_schema(accelerator/configuration.fbs ${settings_folder} settings_header
                       --gen-object-api --gen-compare)
litejet_compile_schema(cache/entry.fbs ${generated}/cache entry_header)
litejet_compile_schema(runtime/model.fbs ${generated}/internal model_header)
litejet_compile_schema(media/metadata.fbs ${generated}/internal metadata_header)
add_custom_target(litejet_schemas DEPENDS ${settings_header} ${entry_header} ${model_header}
                                          ${metadata_header})

if(ANDROID)
  set(unused_drivers /device/cuda/)
else()
  set(unused_drivers /without_cuda.cpp)
endif()

# Each layer uses only some of those before it. One with public functions is linked whole, as objects.
litejet_add_layer(base STATIC)
litejet_add_layer(host STATIC USES base)
litejet_add_layer(graph STATIC USES base)
litejet_add_layer(shader STATIC USES base)
litejet_add_layer(import STATIC USES base graph host)
litejet_add_layer(kernels STATIC USES base graph shader)
litejet_add_layer(device STATIC USES base shader EXCLUDE ${unused_drivers})
litejet_add_layer(plan STATIC USES base device graph kernels shader)
litejet_add_layer(cache STATIC USES base device plan)
litejet_add_layer(delegate OBJECT USES base cache device host import plan)
litejet_add_layer(compatibility OBJECT USES base delegate device plan)
litejet_add_layer(accelerator OBJECT USES base delegate device host EXCLUDE /by_name.cpp)
# The library's clients.
litejet_add_layer(runtime STATIC USES base host)
litejet_add_layer(validation OBJECT USES base host runtime TARGET litejet_validation_core
                  SOURCES validation/stb.c)
litejet_add_layer(media STATIC USES base runtime validation)
litejet_add_layer(cli OBJECT USES base media runtime validation)

target_include_directories(litejet_base PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(litejet_base PUBLIC litejet_dependencies)
# It holds {fmt}'s implementation, which must be asked for before any other file includes {fmt}.
set_source_files_properties(base/text.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# GCC 13 sees overruns in {fmt} that cannot happen.
set_source_files_properties(base/text.cpp PROPERTIES COMPILE_OPTIONS -Wno-error)
target_precompile_headers(litejet_base PRIVATE <algorithm> <array> <chrono> <cmath> <deque>
                          <functional> <map> <memory> <mutex> <numeric> <optional> <set> <span>
                          <string> <unordered_map> <variant> <vector>)
target_include_directories(litejet_cache PRIVATE ${generated}/cache)
target_include_directories(litejet_accelerator PRIVATE ${generated}/include)
target_include_directories(litejet_runtime SYSTEM PUBLIC ${generated}/internal)
foreach(layer accelerator cache runtime)
  add_dependencies(litejet_${layer} litejet_schemas)
endforeach()
string(REPLACE . , version_numbers ${PROJECT_VERSION})
target_compile_definitions(litejet_accelerator PRIVATE LITEJET_VERSION_NUMBERS=${version_numbers})

# All of liblitejet.so, for the tests that look inside it too.
add_library(litejet_core INTERFACE)
foreach(layer accelerator compatibility delegate)
  target_link_libraries(litejet_core INTERFACE litejet_${layer})
  target_sources(litejet_core INTERFACE $<TARGET_OBJECTS:litejet_${layer}>)
endforeach()

add_library(litejet SHARED)
add_library(litejet::litejet ALIAS litejet)
target_link_libraries(litejet PRIVATE litejet_core)
target_include_directories(litejet INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                             $<BUILD_INTERFACE:${generated}/include>
                                             $<INSTALL_INTERFACE:include>)
# Drivers' threads outlive any delegate, so the library is never unloaded. The build ID keys the
# start-up cache to this build's kernels.
target_link_options(litejet PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:-z,nodelete LINKER:--build-id LINKER:--no-undefined LINKER:--gc-sections)
set_target_properties(litejet PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

add_library(LiteRtGpuAccelerator MODULE accelerator/by_name.cpp)
target_include_directories(LiteRtGpuAccelerator PRIVATE .)
target_link_libraries(LiteRtGpuAccelerator PRIVATE litejet)

add_subdirectory(validation)
add_subdirectory(media)
add_subdirectory(cli)

if(NOT SKBUILD)
  # With <build>/python on PYTHONPATH, Python imports this build.
  set(package ${PROJECT_BINARY_DIR}/python/litejet)
  set_target_properties(litejet LiteRtGpuAccelerator litejet_codecs PROPERTIES
                        LIBRARY_OUTPUT_DIRECTORY ${package})
  set_target_properties(litejet_command PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${package}/bin)
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/litejet/*.py)
  foreach(module IN LISTS modules)
    configure_file(${module} ${package}/ COPYONLY)
  endforeach()
endif()
