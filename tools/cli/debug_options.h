/* The options of `replay` that open a debugger. */
#ifndef RB_CLI_DEBUG_OPTIONS_H
#define RB_CLI_DEBUG_OPTIONS_H

#include "replay/debug/debugger.h"

#include <argp.h>

/* A child parser whose input is a zeroed rb_debugger. The parent gives it its `arguments`. */
extern const struct argp rb_debug_argp;

#endif
