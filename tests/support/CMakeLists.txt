# A test that links test_support can build programs and run the command.
add_library(test_support STATIC support.c)
rb_plain_target(test_support)
target_compile_definitions(test_support PRIVATE RB_TEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                RB_TEST_COMMAND="${RB_BIN_DIR}/racebench")
target_link_libraries(test_support PUBLIC racebench_replay PkgConfig::CRITERION)
add_dependencies(test_support racebench racebench_library)
