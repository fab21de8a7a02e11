# What ctest runs for racebench_add_test(... CASES), each time that it reads its list of tests.

cmake_policy(VERSION 3.22)

# Adds NAME/CASE for each case of the program. One that starts no thread shows as skipped.
function(racebench_add_cases name racebench options command)
  # 'racebench test' finds the cases itself, and gives them the same names.
  set(status 1)
  if(NOT DEFINED ENV{RACEBENCH_LISTS_TESTS})
    execute_process(COMMAND ${racebench} test --list --json ${options} -- ${command}
                    OUTPUT_VARIABLE json ERROR_QUIET RESULT_VARIABLE status)
  endif()
  # If there is no list, this test fails and says why.
  if(NOT status EQUAL 0)
    add_test("${name}" ${racebench} test ${options} -- ${command})
    set_tests_properties("${name}" PROPERTIES LABELS racebench)
    return()
  endif()

  # These three would break a list apart or together, so JSON's escapes stand for them.
  string(REPLACE ";" "\\u003b" json "${json}")
  string(REPLACE "[" "\\u005b" json "${json}")
  string(REPLACE "]" "\\u005d" json "${json}")
  string(REGEX MATCHALL "\n *\"name\": \"[^\n]*\"" members "${json}")
  foreach(member IN LISTS members)
    string(JSON case GET "{${member}}" name)
    string(REGEX REPLACE "[[*?\\]" "\\\\\\0" pattern "${case}")
    add_test("${name}/${case}" ${racebench} test --filter "${pattern}" ${options} -- ${command})
    set_tests_properties("${name}/${case}" PROPERTIES LABELS racebench
                         SKIP_REGULAR_EXPRESSION "racebench: no test started a second thread")
  endforeach()
endfunction()
