# One program makes the calls of every family. It is built twice: plainly, and for racebench.
file(GLOB families CONFIGURE_DEPENDS subjects/calls/families/*.c)
foreach(build native explored)
  add_executable(calls_${build} subjects/calls/calls.c ${families})
  rb_target(calls_${build})
  # A compiler that knows malloc and its kin would answer for them.
  target_compile_options(calls_${build} PRIVATE -fno-builtin -U_FORTIFY_SOURCE)
endforeach()
racebench_instrument(calls_explored)

rb_test(differential_calls SOURCES calls_test.c LIBRARIES test_support)
add_dependencies(test_differential_calls calls_native calls_explored)
target_compile_definitions(test_differential_calls PRIVATE
  RB_FAMILIES="${CMAKE_CURRENT_SOURCE_DIR}/subjects/calls/families"
  RB_NATIVE="$<TARGET_FILE:calls_native>" RB_EXPLORED="$<TARGET_FILE:calls_explored>")

rb_test(differential_races SOURCES races_test.c LIBRARIES test_support LABELS thorough)
