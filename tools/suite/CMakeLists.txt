add_library(racebench_suite STATIC budget.c catch2.c ctest.c doctest.c fixtures.c framework.c
                                   googletest.c lanes.c plan.c runners.c suite.c test.c visit.c
                                   wrapper.c)
rb_plain_target(racebench_suite)
target_link_libraries(racebench_suite PUBLIC racebench_explore)
