rb_test(scenarios SOURCES scenarios.c LIBRARIES test_support)
add_dependencies(test_scenarios scenarios)

add_executable(engine_workload engine_workload.c)
rb_target(engine_workload)
target_link_libraries(engine_workload PRIVATE rt_runtime_instrumented)
racebench_add_test(engine_workload SEEDS 1000)
