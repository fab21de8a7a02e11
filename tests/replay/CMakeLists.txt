rb_test(readers SOURCES readers.c LIBRARIES racebench_replay)
add_subdirectory(fuzz)
