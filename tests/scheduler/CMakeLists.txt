add_subdirectory(differential)
add_subdirectory(strategy)

rb_test(verdicts SOURCES verdicts_test.c LIBRARIES test_support)
target_compile_definitions(test_verdicts PRIVATE RB_PROGRAMS="${PROJECT_SOURCE_DIR}/tests/programs")

rb_test(isolation SOURCES worker/isolation_test.c LIBRARIES test_support)
rb_test(opening SOURCES worker/opening_test.c LIBRARIES test_support)
rb_test(layout SOURCES arch/layout_test.c LIBRARIES test_support)
rb_test(children SOURCES intercept/children_test.c LIBRARIES test_support)
rb_test(files SOURCES intercept/files_test.c LIBRARIES test_support)
rb_test(openmp SOURCES intercept/openmp_test.c LIBRARIES test_support)
target_compile_definitions(test_openmp PRIVATE RB_HAVE_TSAN=$<BOOL:${RB_HAVE_TSAN}>)
rb_test(waits SOURCES intercept/waits_test.c LIBRARIES test_support)
rb_test(world SOURCES intercept/world_test.c LIBRARIES test_support)
rb_test(litmus SOURCES memory/litmus_test.c memory/rc11.c LIBRARIES test_support)
rb_test(spins SOURCES decide/spin_test.c LIBRARIES test_support)
rb_test(stale SOURCES memory/stale_test.c LIBRARIES test_support)
rb_test(limits SOURCES worker/limits_test.c LIBRARIES test_support LABELS thorough)
rb_test(coarse SOURCES detect/coarse_test.c detect/second_run_test.c LIBRARIES test_support)
rb_test(overrun SOURCES detect/overrun_test.c LIBRARIES test_support)
target_compile_definitions(test_overrun PRIVATE RB_HAVE_SCENARIOS=$<BOOL:${RACEBENCH_SCENARIOS}>
  RB_DNNL_INCLUDE_DIR="${DNNL_INCLUDE_DIR}" RB_DNNL_LIBRARY="${DNNL_LIBRARY}")

# The shadow lies where a sanitizer keeps its own.
if(NOT RACEBENCH_SANITIZE)
  set(order arch/stubs.c base/lifetime.c base/vclock.c core/object.c
            detect/builtin/columns.c detect/builtin/order.c detect/builtin/seq_cst.c
            detect/builtin/stores.c)
  set(race ${order} detect/builtin/race.c detect/builtin/shadow.c)
  set(columns ${order})
  set(objects ${order})
  foreach(name columns objects order race)
    list(TRANSFORM ${name} PREPEND ${PROJECT_SOURCE_DIR}/scheduler/)
    rb_test(${name} SOURCES detect/${name}_test.c detect/stand_ins.c ${${name}})
  endforeach()
endif()

if(RB_HAVE_TSAN)
  rb_test(tsan SOURCES detect/tsan_test.c LIBRARIES test_support LABELS thorough)
  add_dependencies(test_tsan racebench_tsan_library)
  if(RACEBENCH_SCENARIOS)
    add_dependencies(test_tsan scenarios)
  endif()
  target_compile_definitions(test_tsan PRIVATE RB_PROGRAMS="${PROJECT_SOURCE_DIR}/tests/programs"
    RB_SCENARIOS="${RB_LIB_DIR}/scenarios" RB_HAVE_SCENARIOS=$<BOOL:${RACEBENCH_SCENARIOS}>)
else()
  add_test(NAME tsan COMMAND ${CMAKE_COMMAND} -E echo
           "SKIPPED: --tsan needs racebench built by clang, with its ThreadSanitizer runtime")
  set_tests_properties(tsan PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
endif()
