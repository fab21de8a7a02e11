rb_test(runtime
  SOURCES array.c cache.c engine.c errors.c graph.c layers.c pointwise.c pool.c reference.c
          support.c tsan.c
  LIBRARIES rt_runtime m
  LABELS runtime)
# Criterion only warns of a test that dies in its teardown, and a leak is reported later still.
set_tests_properties(runtime PROPERTIES
  FAIL_REGULAR_EXPRESSION "Sanitizer;runtime error:;setup or teardown")
