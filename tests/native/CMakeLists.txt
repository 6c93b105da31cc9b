add_library(stub_cuda SHARED stub_cuda.cpp)
target_include_directories(stub_cuda PRIVATE ${PROJECT_SOURCE_DIR}/src)
set_target_properties(stub_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/stub_cuda)
