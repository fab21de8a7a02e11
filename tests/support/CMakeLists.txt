# A test that links test_support can build programs and run the command.
add_library(test_support STATIC support.c)
rb_plain_target(test_support)
target_compile_definitions(test_support PRIVATE RB_TEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                RB_TEST_COMMAND="${RB_BIN_DIR}/racebench")
target_link_libraries(test_support PUBLIC racebench_replay PkgConfig::CRITERION)
add_dependencies(test_support racebench racebench_library)

# Criterion, with a timeout for every test.
add_library(criterion_timeout OBJECT timeout.c)
rb_plain_target(criterion_timeout)
target_compile_definitions(criterion_timeout PRIVATE RB_TEST_SECONDS=${RB_TEST_SECONDS})
target_link_libraries(criterion_timeout PUBLIC PkgConfig::CRITERION)

add_executable(hanging_tests hangs.c timeout.c)
rb_target(hanging_tests)
target_compile_definitions(hanging_tests PRIVATE RB_TEST_SECONDS=1)
target_link_libraries(hanging_tests PRIVATE PkgConfig::CRITERION)
add_test(NAME a_hanging_test_is_stopped COMMAND hanging_tests --jobs 1)
set_tests_properties(a_hanging_test_is_stopped PROPERTIES TIMEOUT ${RB_TEST_SECONDS}
  PASS_REGULAR_EXPRESSION "declared::is_stopped: Timed out.*undeclared::is_stopped: Timed out")
