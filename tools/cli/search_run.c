#include "tools/cli/search_run.h"

#include "replay/study/carry_over.h"
#include "tools/explore/chaos.h"

#include <string.h>

void rb_search_options_share_time(struct rb_search_options *options, gint64 start_us, guint runs) {
    if (options->time_ns == 0)
        return;
    gint64 now = g_get_monotonic_time();
    gint64 left = start_us + (gint64)(options->time_ns / 1000) - now;
    options->search.deadline_us = now + MAX(left, 0) / runs;
}

/* The trace, carried over to this build. If the program cannot be run, the search will say why. */
static struct rb_trace *carry_over(const struct rb_trace *near, const struct rb_program *program,
                                   struct rb_config config) {
    struct rb_trace *trace = rb_trace_copy(near);
    g_strlcpy(config.strategy, rb_default_config().strategy, sizeof config.strategy);
    RB_OWNED(rb_session) session = rb_session_open(program, &config, NULL);
    g_autofree char *divergence = NULL;
    if (session != NULL && strcmp(rb_session_build_id(session), trace->build_id) != 0)
        rb_carry_over(trace, session, &divergence, NULL);
    return trace;
}

struct rb_report *rb_search_options_run(const struct rb_search_options *options,
                                        const struct rb_program *program) {
    struct rb_search search = options->search;
    RB_OWNED(rb_program) fed = rb_program_copy(program);
    rb_program_set_input(fed, options->input);
    if (options->rr)
        return rb_run_search_under_rr(fed, &search, options->rr_folder);
    RB_OWNED(rb_trace)
    near = options->near != NULL ? carry_over(options->near, fed, search.config) : NULL;
    search.near = near != NULL ? near->plan : NULL;
    return rb_run_search(fed, &search);
}
