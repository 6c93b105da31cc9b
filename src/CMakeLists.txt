set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(generated ${PROJECT_BINARY_DIR}/generated)

file(GLOB sources CONFIGURE_DEPENDS base/*.cpp host/*.cpp)
add_library(litejet_base STATIC ${sources})
target_include_directories(litejet_base PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(litejet_base PUBLIC litejet_dependencies)

set(folders accelerator cache compatibility delegate device graph import kernels plan shader)
list(TRANSFORM folders APPEND /*.cpp)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folders})
list(FILTER sources EXCLUDE REGEX "accelerator/by_name")

set(settings_folder ${generated}/include/tensorflow/lite/experimental/acceleration/configuration)
litejet_compile_schema(accelerator/configuration.fbs ${settings_folder} settings_header
                       --gen-object-api)
set_source_files_properties(accelerator/gpu_plugin.cpp PROPERTIES
                            INCLUDE_DIRECTORIES ${generated}/include)
litejet_compile_schema(cache/entry.fbs ${generated}/cache entry_header)
set_source_files_properties(cache/stored_plan.cpp PROPERTIES INCLUDE_DIRECTORIES ${generated}/cache)
string(REPLACE . , version_numbers ${PROJECT_VERSION})
set_source_files_properties(accelerator/accelerator.cpp PROPERTIES
                            COMPILE_DEFINITIONS LITEJET_VERSION_NUMBERS=${version_numbers})

add_library(litejet_core OBJECT ${sources} ${settings_header} ${entry_header})
target_link_libraries(litejet_core PUBLIC litejet_base)
target_precompile_headers(litejet_core PRIVATE <algorithm> <chrono> <deque> <functional> <map>
                          <memory> <mutex> <optional> <set> <span> <string> <unordered_map>
                          <variant> <vector>)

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

add_subdirectory(runtime)
add_subdirectory(validation)
add_subdirectory(cli)

if(NOT SKBUILD)
  # With <build>/python on PYTHONPATH, Python imports this build.
  set(package ${PROJECT_BINARY_DIR}/python/litejet)
  set_target_properties(litejet LiteRtGpuAccelerator PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  set_target_properties(litejet_command PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${package}/bin)
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/litejet/*.py)
  foreach(module IN LISTS modules)
    configure_file(${module} ${package}/ COPYONLY)
  endforeach()
endif()
