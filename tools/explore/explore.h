/* Runs a program under many seeds, and reports what they showed. */
#ifndef RB_EXPLORE_EXPLORE_H
#define RB_EXPLORE_EXPLORE_H

#include "replay/trace/plan.h"
#include "tools/report/report.h"

/* A suite explores each of its tests in *visits*: parts of a search, between which it keeps the
 * report. */
struct rb_visit {
    uint64_t most_schedules; /* it ends when the report has these, */
    uint64_t most_events;    /* or these */
    uint64_t cut_after_ns;   /* a schedule is cut then, whatever it does; 0: only by the bounds */
    /* How the test's first schedule says that it has skipped itself; each may be 0. */
    int skip_status;
    const GRegex *skip_output;
};

/* The options of `run` and `scenario`, checked against each other. It owns none of its pointers. */
struct rb_search {
    struct rb_config config;
    uint64_t first_seed;
    uint64_t seeds;
    bool open_ended; /* `seeds` is as many as there are, and the time ends the run */
    uint32_t block;
    bool one_seed; /* only `seed` counts */
    uint64_t seed;
    uint32_t shard; /* from 1; with `shards`, 0 for the whole run */
    uint32_t shards;
    unsigned jobs;
    gint64 deadline_us; /* on g_get_monotonic_time's clock; 0: none */
    bool tsan;
    bool is_sequential; /* --memory-model sc: no load is stale */
    bool fail_fast;
    bool resume;
    uint32_t ignored; /* a set of kinds */
    const GPtrArray *suppressions;
    const struct rb_full_plan *near; /* search near these; or NULL */
    const char *out;                 /* the folder for traces */
    const char *save;                /* where the trace of `seed` goes; or NULL */
    const struct rb_visit *visit;    /* NULL for a whole search */
};

/* Always returns a report, of the longest finished prefix of the seeds. Its ending says why there
 * are no more, and it has no build id if the program never reached its snapshot. */
struct rb_report *rb_run_search(const struct rb_program *program, const struct rb_search *search);

/* The same for a visit. It goes on from `earlier`, which it takes over, unless that is NULL or of
 * another build. */
struct rb_report *rb_run_visit(const struct rb_program *program, const struct rb_search *search,
                               struct rb_report *earlier);

/* Bounds the time past its deadline in which the last findings are confirmed. */
void rb_allow_overtime(const struct rb_search *search);

/* The report of a search that has not begun. */
struct rb_report *rb_report_for_search(const struct rb_program *program,
                                       const struct rb_search *search);

#endif
