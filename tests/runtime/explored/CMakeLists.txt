add_executable(test_runtime_explored engine.c pool.c)
rb_target(test_runtime_explored)
target_link_libraries(test_runtime_explored PRIVATE rt_runtime_instrumented PkgConfig::CRITERION)
racebench_add_test(test_runtime_explored NAME runtime_explored CRITERION OPTIONS --jobs 1)
