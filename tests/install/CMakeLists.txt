# A project of its own, which finds the installed library.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C)

find_package(litejet REQUIRED)
add_executable(stock_program stock_program.c)
target_compile_definitions(stock_program PRIVATE "HEADER=<tensorflow/lite/delegates/gpu/delegate.h>")
target_link_libraries(stock_program PRIVATE litejet::litejet)
