add_executable(racebench
  catalogue.c
  cc.c
  debug_options.c
  doctor.c
  explain.c
  list.c
  main.c
  merge.c
  model.c
  model_check.c
  options.c
  output.c
  replay.c
  run.c
  scenario.c
  search_options.c
  search_run.c
  shrink.c
  test.c
)
rb_plain_target(racebench)
target_compile_definitions(racebench PRIVATE RB_VERSION="${PROJECT_VERSION}")
target_link_libraries(racebench PRIVATE racebench_driver racebench_suite)
set_target_properties(racebench PROPERTIES RUNTIME_OUTPUT_DIRECTORY $<1:${RB_BIN_DIR}>)
