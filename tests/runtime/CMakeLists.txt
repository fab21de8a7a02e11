rb_test(runtime
  SOURCES array.c cache.c engine.c errors.c graph.c layers.c pointwise.c pool.c reference.c
          support.c
  LIBRARIES rt_runtime m
  LABELS runtime)
