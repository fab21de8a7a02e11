/* The options that `run`, `test`, `model` and `scenario` share. */
#ifndef RB_CLI_SEARCH_OPTIONS_H
#define RB_CLI_SEARCH_OPTIONS_H

#include "replay/trace/trace.h"
#include "tools/cli/options.h"
#include "tools/explore/explore.h"

struct rb_search_options {
    bool is_for_suite; /* the caller sets it; a suite has other defaults */
    struct rb_search search;
    uint64_t time_ns; /* 0: no limit */
    uint32_t given;   /* a bit for each option that was used */
    GPtrArray *suppressions;
    const char *near_path;
    struct rb_trace *near;
    const char *input_path;
    GBytes *input; /* from there or from `near`; or NULL */
    bool rr;
    const char *rr_folder; /* or NULL */
};

/* A child parser whose input is a zeroed rb_search_options. It checks the options against each
 * other, and reads the suppression files, the input and the trace that they name. */
extern const struct argp rb_search_argp;

void rb_search_options_clear(struct rb_search_options *options);

/* Whether the user has said how much to explore. */
bool rb_search_options_have_budget(const struct rb_search_options *options);

#endif
