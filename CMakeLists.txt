cmake_minimum_required(VERSION 3.22)
project(litejet VERSION 0.1.0 LANGUAGES C CXX)

option(LITEJET_TESTS "Build the native tests" OFF)
option(LITEJET_WARNINGS_AS_ERRORS "Stop on compiler warnings" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    $<$<BOOL:${LITEJET_WARNINGS_AS_ERRORS}>:-Werror>)

include(cmake/Dependencies.cmake)
add_subdirectory(src)
include(cmake/Install.cmake)
if(LITEJET_TESTS)
  enable_testing()
  add_subdirectory(tests/native)
  add_subdirectory(tools)
endif()
