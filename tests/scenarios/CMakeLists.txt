add_library(forgetful_onednn MODULE forgetful_onednn.c)
rb_target(forgetful_onednn)
target_include_directories(forgetful_onednn SYSTEM PRIVATE ${DNNL_INCLUDE_DIR})

rb_test(scenarios SOURCES doctor.c scenarios.c LIBRARIES test_support)
target_compile_definitions(test_scenarios PRIVATE FORGETFUL_ONEDNN="$<TARGET_FILE:forgetful_onednn>")
add_dependencies(test_scenarios forgetful_onednn scenarios)

add_executable(engine_workload engine_workload.c)
rb_target(engine_workload)
target_link_libraries(engine_workload PRIVATE rt_runtime_instrumented)
racebench_add_test(engine_workload SEEDS 1000)
