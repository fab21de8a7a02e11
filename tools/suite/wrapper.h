/* A test whose command is a script or a launcher, and not itself built for racebench. */
#ifndef RB_SUITE_WRAPPER_H
#define RB_SUITE_WRAPPER_H

#include "replay/trace/program.h"

/* A schedule is of one program, and ends with it. So a wrapper can be explored only if it starts
 * one program that was built for racebench, and fails if that does. This tries, by running it with
 * every such program failing at once. Returns why it cannot be explored, for the caller to free; or
 * NULL. */
char *rb_try_wrapper(const struct rb_program *program);

#endif
