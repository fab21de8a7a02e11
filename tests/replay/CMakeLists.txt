rb_test(readers SOURCES readers.c LIBRARIES racebench_replay)
add_subdirectory(fuzz)

rb_test(debugging SOURCES causes.c debuggers.c failure.c page.c rebuilt.c shrink.c
        LIBRARIES test_support)
if(RACEBENCH_SCENARIOS)
  target_compile_definitions(test_debugging PRIVATE RB_TEST_SCENARIOS)
endif()
