add_executable(racebench
  cc.c
  main.c
  options.c
)
rb_plain_target(racebench)
target_compile_definitions(racebench PRIVATE RB_VERSION="${PROJECT_VERSION}")
target_link_libraries(racebench PRIVATE racebench_driver racebench_replay)
set_target_properties(racebench PROPERTIES RUNTIME_OUTPUT_DIRECTORY $<1:${RB_BIN_DIR}>)
