add_library(racebench_explore STATIC chaos.c checkpoint.c evidence.c explore.c gather.c interrupt.c
                                     merge.c relate.c workers.c)
rb_plain_target(racebench_explore)
target_link_libraries(racebench_explore PUBLIC racebench_report)
