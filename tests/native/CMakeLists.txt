add_library(stub_cuda SHARED stub_cuda.cpp)
target_include_directories(stub_cuda PRIVATE ${PROJECT_SOURCE_DIR}/src)
set_target_properties(stub_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/stub_cuda)
add_library(stub_nvrtc SHARED stub_nvrtc.cpp)
set_target_properties(stub_nvrtc PROPERTIES OUTPUT_NAME nvrtc SOVERSION 12
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/stub_nvrtc)

find_package(GTest REQUIRED)
include(GoogleTest)
add_executable(unit_tests base_test.cpp capabilities_test.cpp import_test.cpp interpreted_graph.cpp
                          kernel_interpreter.cpp matrix_units_test.cpp ordering_test.cpp
                          planning_test.cpp rules_test.cpp shader_test.cpp tile_interpreter.cpp
                          tuner_test.cpp)
target_link_libraries(unit_tests PRIVATE litejet_core GTest::gtest_main)
litejet_compile_in_batches(unit_tests)
gtest_discover_tests(unit_tests)

# The Python package again, in tests/FOLDER, around a library whose calls of WRAPS go to SOURCES.
function(litejet_add_variant folder)
  cmake_parse_arguments(PARSE_ARGV 1 variant "" "" "SOURCES;WRAPS")
  set(package ${PROJECT_BINARY_DIR}/tests/${folder}/litejet)
  list(TRANSFORM variant_WRAPS PREPEND LINKER:--wrap=)
  add_library(litejet_${folder} SHARED ${variant_SOURCES})
  target_link_libraries(litejet_${folder} PRIVATE litejet_core)
  target_link_options(litejet_${folder} PRIVATE $<TARGET_PROPERTY:litejet,LINK_OPTIONS>
                      ${variant_WRAPS})
  set_target_properties(litejet_${folder} PROPERTIES OUTPUT_NAME litejet
                        LIBRARY_OUTPUT_DIRECTORY ${package})
  add_library(accelerator_${folder} MODULE ${PROJECT_SOURCE_DIR}/src/accelerator/by_name.cpp)
  target_include_directories(accelerator_${folder} PRIVATE ${PROJECT_SOURCE_DIR}/src
                             ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(accelerator_${folder} PRIVATE litejet_${folder})
  set_target_properties(accelerator_${folder} PROPERTIES OUTPUT_NAME LiteRtGpuAccelerator
                        LIBRARY_OUTPUT_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/litejet/*.py)
  foreach(module IN LISTS modules)
    cmake_path(GET module FILENAME name)
    configure_file(${module} ${package}/${name} COPYONLY)
  endforeach()
endfunction()

# Its driver calls can be counted and failed.
litejet_add_variant(fault_layer SOURCES device_profile.cpp fault_layer.cpp WRAPS dlsym)

set(load_cuda _ZN7litejet9load_cudaEv)
set(print _ZN7litejet6shader5printERKNS0_6KernelERKNS_12CapabilitiesE)
litejet_add_variant(interpreted SOURCES interpreted_device.cpp kernel_interpreter.cpp
                    tile_interpreter.cpp WRAPS ${load_cuda} ${print})
target_compile_definitions(litejet_interpreted PRIVATE LOAD_CUDA="${load_cuda}" PRINT="${print}")
# The linker wraps only calls between files.
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/device/cuda/driver.cpp
                            TARGET_DIRECTORY litejet_device PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# For the linter: only Android's build compiles it.
add_library(without_cuda OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/src/device/without_cuda.cpp)
target_link_libraries(without_cuda PRIVATE layer::base)
