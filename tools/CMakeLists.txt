add_executable(print_ops print_ops.cpp)
target_link_libraries(print_ops PRIVATE litejet_core)
add_test(NAME ops_doc_is_current
         COMMAND sh -c "$<TARGET_FILE:print_ops> | diff -u '${PROJECT_SOURCE_DIR}/docs/ops.md' -")
