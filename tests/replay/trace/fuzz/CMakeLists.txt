include(CheckCSourceCompiles)
set(fuzzing -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
set(CMAKE_REQUIRED_LINK_OPTIONS ${fuzzing})
check_c_source_compiles("int LLVMFuzzerTestOneInput(void) { return 0; }" RB_HAVE_LIBFUZZER)
if(NOT RB_HAVE_LIBFUZZER OR RACEBENCH_SANITIZE)
  add_test(NAME fuzz COMMAND ${CMAKE_COMMAND} -E echo
           "SKIPPED: fuzzing needs clang's libFuzzer, and a build without RACEBENCH_SANITIZE")
  set_tests_properties(fuzz PROPERTIES LABELS "fuzz;thorough" SKIP_REGULAR_EXPRESSION SKIPPED)
  return()
endif()

# The readers again, with the fuzzer's instrumentation. They come first in the link.
file(GLOB readers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/replay/trace/*.c)
list(APPEND readers ${PROJECT_SOURCE_DIR}/replay/base/json.c
                    ${PROJECT_SOURCE_DIR}/replay/symbols/frame.c)
add_library(fuzzed_readers STATIC ${readers})
rb_target(fuzzed_readers)
set_target_properties(fuzzed_readers PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(fuzzed_readers PUBLIC ${fuzzing} -O0)
target_link_options(fuzzed_readers PUBLIC ${fuzzing})
target_link_libraries(fuzzed_readers PUBLIC racebench_replay)

function(rb_fuzz name sample)
  add_executable(fuzz_${name} ${name}.c)
  rb_target(fuzz_${name})
  target_link_libraries(fuzz_${name} PRIVATE fuzzed_readers)
  add_test(NAME fuzz_${name} COMMAND fuzz_${name} -seed=1 -runs=10000 -seed_inputs=${sample})
  set_tests_properties(fuzz_${name} PROPERTIES LABELS "fuzz;thorough" ENVIRONMENT G_SLICE=always-malloc
                                               TIMEOUT ${RB_PROGRAM_SECONDS})
endfunction()
rb_fuzz(trace ${PROJECT_SOURCE_DIR}/tests/tools/formats/1.trace.json)
rb_fuzz(suppressions ${CMAKE_CURRENT_SOURCE_DIR}/suppressions.txt)
