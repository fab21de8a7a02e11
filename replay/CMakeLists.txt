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
  hidden_atomics.c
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
target_sources(racebench_replay PRIVATE
  cause.c conflict.c debugger.c experiment.c explain.c follow.c gdb_script.c history.c landmark.c narrator.c
  rank.c regroup.c relevance.c reproduce.c rr.c scratch.c shrink.c source.c swap.c timeline.c)

# rb_embed(SOURCE FILE...): SOURCE holds those files, by replay/embed.h.
function(rb_embed source)
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ OUTPUT_VARIABLE files)
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${files}"
    COMPILE_DEFINITIONS "RB_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
endfunction()
rb_embed(gdb_script.c gdb/common.gdb gdb/live.gdb gdb/recorded.gdb)

rb_plain_target(racebench_replay)
find_library(RB_ZYDIS Zydis REQUIRED)
target_link_libraries(racebench_replay PRIVATE ${RB_ZYDIS})
# libstdc++ is there for its demangler.
target_link_libraries(racebench_replay PUBLIC PkgConfig::RB_REPLAY_NEEDS PRIVATE stdc++)
