add_subdirectory(strategy)

rb_test(verdicts SOURCES verdicts_test.c LIBRARIES test_support)
target_compile_definitions(test_verdicts PRIVATE RB_PROGRAMS="${PROJECT_SOURCE_DIR}/tests/programs")

rb_test(isolation SOURCES isolation_test.c LIBRARIES test_support)
rb_test(waits SOURCES waits_test.c LIBRARIES test_support)
rb_test(limits SOURCES limits_test.c LIBRARIES test_support)

# The shadow lies where a sanitizer keeps its own.
if(NOT RACEBENCH_SANITIZE)
  set(sources core/arena.c core/system.c detect/order.c detect/race.c detect/shadow.c detect/vclock.c)
  list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/scheduler/)
  rb_test(race SOURCES race_test.c ${sources})
endif()
