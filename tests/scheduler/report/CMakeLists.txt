rb_test(assumptions SOURCES assumptions_test.c LIBRARIES test_support)
rb_test(vectors SOURCES vectors_test.c LIBRARIES test_support)
