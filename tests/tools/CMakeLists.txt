# Built once, with the command, for all the tests that explore it.
set(subject ${CMAKE_CURRENT_BINARY_DIR}/subject)
add_custom_command(OUTPUT ${subject}
  COMMAND racebench cc -g -O1 -fno-optimize-sibling-calls programs/subject.c -o ${subject}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS programs/subject.c racebench racebench_library ${RB_LIB_DIR}/libracebench.a)
add_custom_target(command_subject DEPENDS ${subject})

rb_test(command
        SOURCES browser.c distinct_count.c faults.c findings.c formats.c gaps.c html.c run.c
                scenario.c shards.c suppressions.c usage.c world.c
        LIBRARIES test_support racebench_report)
target_compile_definitions(test_command PRIVATE SUBJECT="${subject}")
add_dependencies(test_command command_subject)
if(RACEBENCH_SANITIZE)
  target_compile_definitions(test_command PRIVATE RB_TEST_SANITIZED)
endif()

find_program(BATS bats REQUIRED)
add_test(NAME check_layers
         COMMAND ${BATS} --print-output-on-failure ${CMAKE_CURRENT_SOURCE_DIR}/check_layers.bats)
set_tests_properties(check_layers PROPERTIES TIMEOUT ${RB_TEST_SECONDS})
