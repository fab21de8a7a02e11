/* Failing traces to study, and the lines that they should blame. */
#ifndef RB_TESTS_REPLAY_FAILURE_H
#define RB_TESTS_REPLAY_FAILURE_H

#include "tests/support/support.h"

/* Explores until `kind` shows, and returns its trace. */
const char *trace_of_program(const char *program, const char *kind);
/* Skips the test in a build without scenarios. */
const char *trace_of_scenario(const char *scenario, const char *variant, const char *kind);

/* The trace of one mode of programs/world.c, which `option` lets fail. */
#define WORLD_SOURCE "tests/replay/programs/world.c"
const char *trace_of_world(const char *mode, const char *option, const char *kind);

/* Builds tests/programs/NAME. `flag` may be NULL. */
const char *build_case(const char *name, const char *flag);

/* "bug.c:19": the name of a file of the repository, and its first line that holds `text`. */
const char *place_of(const char *path, const char *text);

#endif
