pkg_check_modules(RB_REPLAY_NEEDS REQUIRED IMPORTED_TARGET GLOBAL
                  glib-2.0>=2.68 jansson libdw libelf libxxhash)

add_library(racebench_replay STATIC
  channel.c
  confirm.c
  debug_file.c
  error.c
  execution.c
  file.c
  finding.c
  frame.c
  json.c
  kind.c
  message.c
  plan.c
  program.c
  session.c
  spawn.c
  suppressions.c
  symbols.c
  text.c
  trace.c
)
rb_plain_target(racebench_replay)
# libstdc++ is there for its demangler.
target_link_libraries(racebench_replay PUBLIC PkgConfig::RB_REPLAY_NEEDS PRIVATE stdc++)
