add_library(test_failure STATIC failure.c)
rb_plain_target(test_failure)
target_link_libraries(test_failure PUBLIC test_support)
if(RACEBENCH_SCENARIOS)
  target_compile_definitions(test_failure PRIVATE RB_TEST_SCENARIOS)
endif()

rb_test(replay_base SOURCES base/remove_tree.c base/text.c LIBRARIES test_support)
rb_test(replay_symbols SOURCES symbols/expression.c symbols/frames.c LIBRARIES test_support)
rb_test(replay_trace SOURCES trace/released.c trace/suppressions.c trace/trace.c
        LIBRARIES test_failure)
rb_test(replay_session SOURCES session/reply.c LIBRARIES racebench_replay)
rb_test(replay_study SOURCES study/causes.c study/narrator.c study/rebuilt.c study/shrink.c
        LIBRARIES test_failure LABELS thorough)
rb_test(replay_debug SOURCES debug/debuggers.c LIBRARIES test_failure LABELS thorough)
add_subdirectory(trace/fuzz)
