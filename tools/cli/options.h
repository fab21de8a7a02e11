/* Options, on top of argp. Wrong usage prints one line and exits with RB_STATUS_BAD_INPUT. */
#ifndef RB_CLI_OPTIONS_H
#define RB_CLI_OPTIONS_H

#include "scheduler/protocol.h"

#include <argp.h>
#include <glib.h>

/* Parses a subcommand's arguments in order. --help prints and exits. In the parser, `state->quoted`
 * is the index of the first argument after "--", or 0. */
void rb_parse_options(const struct argp *argp, int argc, char **argv, void *input);

G_NORETURN void rb_usage_error(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The value of `option`, which is named as in "--seeds". */
uint64_t rb_option_number(const char *option, const char *text, uint64_t least, uint64_t most);
uint64_t rb_option_duration_ns(const char *option, const char *text); /* "250ms", "1.5s", "2m" */
enum rb_carrier_kind rb_option_carrier(const char *text);
enum rb_isolation rb_option_isolation(const char *text);

#endif
