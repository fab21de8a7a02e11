file(GLOB strategies CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/scheduler/strategy/*.c)
rb_test(strategy SOURCES exhaustive_test.c sampling_test.c simulator.c ${strategies})
