pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

# rb_test(NAME SOURCES file... [LIBRARIES target...] [LABELS label...]): one Criterion executable.
function(rb_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;LABELS")
  add_executable(test_${name} ${arg_SOURCES})
  rb_plain_target(test_${name})
  target_link_libraries(test_${name} PRIVATE PkgConfig::CRITERION ${arg_LIBRARIES})
  add_test(NAME ${name} COMMAND test_${name} --jobs 2 --timeout 240)
  set_tests_properties(${name} PROPERTIES LABELS "${arg_LABELS}")
endfunction()

add_subdirectory(support)
if(RACEBENCH_SCENARIOS)
  add_subdirectory(runtime)
  add_subdirectory(runtime/explored)
endif()
add_subdirectory(integration)
