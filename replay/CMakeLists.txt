pkg_check_modules(RB_REPLAY_NEEDS REQUIRED IMPORTED_TARGET GLOBAL
                  glib-2.0>=2.68 jansson libdw libelf libxxhash)

add_library(racebench_replay STATIC
  base/deadline.c base/error.c base/file.c base/json.c base/json_reader.c base/notes.c
  base/remove_tree.c base/scratch.c base/spawn.c base/text.c
  symbols/code.c symbols/debug_file.c symbols/expression.c symbols/frame.c symbols/members.c
  symbols/openmp.c
  symbols/source.c symbols/symbols.c symbols/unseen.c
  trace/finding.c trace/finding_reply.c trace/kind.c trace/need.c trace/plan.c trace/plan_json.c
  trace/program.c trace/source_anchor.c trace/suppressions.c trace/trace.c trace/world.c
  session/channel.c session/execution.c session/folder.c session/reply.c session/request.c
  session/session.c
  study/action_log.c study/blame.c study/carry_over.c study/cause.c study/confirm.c study/conflict.c
  study/consequence.c study/experiment.c study/explain.c study/locks.c study/narrator.c
  study/needs.c study/rank.c study/regroup.c study/relevance.c study/reproduce.c study/scene.c
  study/shrink.c study/stale.c study/steer.c study/strengthen.c study/suspects.c study/swap.c
  study/timeline.c study/trial.c study/witness.c
  debug/debugger.c debug/gdb_script.c debug/rr.c
)

# rb_embed(SOURCE FILE...): SOURCE holds those files, by replay/base/embed.h.
function(rb_embed source)
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ OUTPUT_VARIABLE files)
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${files}"
    COMPILE_DEFINITIONS "RB_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
endfunction()
rb_embed(debug/gdb_script.c debug/gdb/children.gdb debug/gdb/common.gdb debug/gdb/live.gdb
         debug/gdb/recorded.gdb)
rb_embed(debug/debugger.c debug/gdb/start.sh)

rb_plain_target(racebench_replay)
find_library(RB_ZYDIS Zydis REQUIRED)
target_link_libraries(racebench_replay PRIVATE ${RB_ZYDIS})
# libstdc++ is there for its demangler.
target_link_libraries(racebench_replay PUBLIC PkgConfig::RB_REPLAY_NEEDS PRIVATE stdc++)
