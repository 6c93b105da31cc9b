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
                          planning_test.cpp rules_test.cpp shader_test.cpp tuner_test.cpp)
target_link_libraries(unit_tests PRIVATE litejet_core GTest::gtest_main)
litejet_compile_in_batches(unit_tests)
gtest_discover_tests(unit_tests)

# The Python package again, around a library whose driver calls can be counted and failed.
set(package ${PROJECT_BINARY_DIR}/tests/fault_layer/litejet)
add_library(litejet_with_faults SHARED device_profile.cpp fault_layer.cpp)
target_link_libraries(litejet_with_faults PRIVATE litejet_core)
target_link_options(litejet_with_faults PRIVATE $<TARGET_PROPERTY:litejet,LINK_OPTIONS>
                    LINKER:--wrap=dlsym)
set_target_properties(litejet_with_faults PROPERTIES OUTPUT_NAME litejet
                      LIBRARY_OUTPUT_DIRECTORY ${package})
add_library(accelerator_with_faults MODULE ${PROJECT_SOURCE_DIR}/src/accelerator/by_name.cpp)
target_include_directories(accelerator_with_faults PRIVATE ${PROJECT_SOURCE_DIR}/src
                           ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(accelerator_with_faults PRIVATE litejet_with_faults)
set_target_properties(accelerator_with_faults PROPERTIES OUTPUT_NAME LiteRtGpuAccelerator
                      LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/litejet/*.py)
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  configure_file(${module} ${package}/${name} COPYONLY)
endforeach()
