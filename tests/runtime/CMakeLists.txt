rb_test(runtime
  SOURCES array.c cache.c engine.c errors.c graph.c kernel.c layers.c loops.c pointwise.c
          pool.c reference.c support.c tsan.c
  LIBRARIES rt_runtime rt_dnnl m
  LABELS runtime)
# Criterion only warns of a test that dies in its teardown, and a leak is reported later still.
set(unreported_failures "Sanitizer;runtime error:;setup or teardown")
set_tests_properties(runtime PROPERTIES FAIL_REGULAR_EXPRESSION "${unreported_failures}")

# Archer tells ThreadSanitizer of the order within a team.
if(RACEBENCH_SANITIZE MATCHES thread)
  file(REAL_PATH ${RT_OPENMP_LIBRARY} library)
  cmake_path(REPLACE_FILENAME library libarcher.so)
  set_tests_properties(runtime PROPERTIES ENVIRONMENT OMP_TOOL_LIBRARIES=${library})
endif()

add_subdirectory(guarded)
add_subdirectory(onnx)

# The listing in the docs, exactly as a reader would copy it.
set(page ${PROJECT_SOURCE_DIR}/docs/runtime.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} text)
string(REGEX REPLACE "^.*```c\n([^`]*)```.*$" "\\1" listing "${text}")
string(REGEX REPLACE "^.*It prints `([^`]*)`.*$" "\\1" promised "${text}")
file(CONFIGURE OUTPUT example.c CONTENT "@listing@" @ONLY)
add_executable(runtime_example ${CMAKE_CURRENT_BINARY_DIR}/example.c tsan.c)
rb_plain_target(runtime_example)
target_link_libraries(runtime_example PRIVATE rt_runtime)
add_test(NAME runtime_example COMMAND runtime_example)
set_tests_properties(runtime_example PROPERTIES LABELS runtime
                                                PASS_REGULAR_EXPRESSION "^${promised}\n$")
