file(GLOB strategies CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/scheduler/strategy/*.c)
rb_test(strategy SOURCES exhaustive_test.c sampling_test.c simulator.c ${strategies})
rb_test(strategy_programs SOURCES programs_test.c LIBRARIES test_support)
