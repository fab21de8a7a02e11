pkg_check_modules(RB_REPLAY_NEEDS REQUIRED IMPORTED_TARGET GLOBAL
                  glib-2.0>=2.68 jansson libdw libelf libxxhash)

add_library(racebench_replay STATIC
  error.c
  file.c
  spawn.c
  text.c
)
rb_plain_target(racebench_replay)
# libstdc++ is there for its demangler.
target_link_libraries(racebench_replay PUBLIC PkgConfig::RB_REPLAY_NEEDS PRIVATE stdc++)
