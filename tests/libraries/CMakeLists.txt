rb_test(debian_libraries SOURCES debian_test.c LIBRARIES test_support LABELS slow)
