# racebench with the tools around it. These tests drive compilers, build systems and daemons, so
# they are written for bats.

find_program(BATS bats REQUIRED)

function(rb_bats_test name)
  add_test(NAME integration_${name} COMMAND ${BATS} --print-output-on-failure
                                            ${CMAKE_CURRENT_SOURCE_DIR}/${name}.bats)
  set_tests_properties(integration_${name} PROPERTIES LABELS "${ARGN}"
                       ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR};BUILD_CC=${CMAKE_C_COMPILER}")
endfunction()

rb_bats_test(driver)
rb_bats_test(criterion)
rb_bats_test(suites thorough)
rb_bats_test(frameworks slow)
rb_bats_test(build_systems slow)
rb_bats_test(clusters slow)
if(RACEBENCH_SCENARIOS)
  rb_bats_test(install slow)
endif()
