pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

# Limits in seconds. They only end a hang, so they are many times what a loaded machine needs.
set(RB_TEST_SECONDS 600)     # one Criterion test whose suite sets no .timeout
set(RB_PROGRAM_SECONDS 3600) # one ctest test
# ctest's own default, for a test that is added without a TIMEOUT.
file(WRITE ${PROJECT_BINARY_DIR}/CTestConfiguration.ini "TimeOut: ${RB_PROGRAM_SECONDS}\n")

# rb_test(NAME SOURCES file... [LIBRARIES target...] [LABELS label...]): one Criterion executable.
function(rb_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;LABELS")
  add_executable(test_${name} ${arg_SOURCES})
  rb_plain_target(test_${name})
  target_link_libraries(test_${name} PRIVATE criterion_timeout ${arg_LIBRARIES})
  add_test(NAME ${name} COMMAND test_${name} --jobs 2)
  set_tests_properties(${name} PROPERTIES LABELS "${arg_LABELS}" TIMEOUT ${RB_PROGRAM_SECONDS})
endfunction()

add_subdirectory(support)
add_subdirectory(scheduler)
add_subdirectory(scheduler/report)
add_subdirectory(replay)
add_subdirectory(tools)
if(RACEBENCH_SCENARIOS)
  add_subdirectory(runtime)
  add_subdirectory(runtime/explored)
  add_subdirectory(scenarios)
endif()
add_subdirectory(integration)
add_subdirectory(libraries)
