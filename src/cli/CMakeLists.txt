target_compile_definitions(litejet_cli PRIVATE LITEJET_VERSION="${PROJECT_VERSION}")
# The verbs run for no time, and optimising CLI11 and JSON in them takes the compiler minutes.
target_compile_options(litejet_cli PRIVATE -O0)
set_target_properties(litejet_cli PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)

add_executable(litejet_command)
target_link_libraries(litejet_command PRIVATE litejet_cli litejet_validation_core)
set_target_properties(litejet_command PROPERTIES OUTPUT_NAME litejet)
