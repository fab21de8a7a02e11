# The tests against the references once more, with guards around every buffer, and under each
# instruction set of this machine.
add_executable(test_runtime_guarded
  execute.c guards.c pool.c
  ../array.c ../graph.c ../kernel.c ../layers.c ../pointwise.c ../reference.c ../support.c ../tsan.c)
rb_plain_target(test_runtime_guarded)
target_link_libraries(test_runtime_guarded PRIVATE criterion_timeout rt_runtime rt_dnnl m)
target_link_options(test_runtime_guarded PRIVATE LINKER:--wrap=dnnl_primitive_execute)

add_executable(effective_isa effective_isa.c)
rb_target(effective_isa)
target_link_libraries(effective_isa PRIVATE rt_dnnl)
add_dependencies(test_runtime_guarded effective_isa)

add_test(NAME runtime_guarded
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/each_isa.sh $<TARGET_FILE:effective_isa>
                 $<TARGET_FILE:test_runtime_guarded> --jobs 2)
set_tests_properties(runtime_guarded PROPERTIES LABELS thorough
                                                FAIL_REGULAR_EXPRESSION "${unreported_failures}")
