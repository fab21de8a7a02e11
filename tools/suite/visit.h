/* One visit to a test. */
#ifndef RB_SUITE_VISIT_H
#define RB_SUITE_VISIT_H

#include "tools/explore/explore.h"
#include "tools/suite/test.h"

/* What a visit may spend. It has no pointers, since it goes to another process. */
struct rb_grant {
    guint test; /* its place in the plan */
    unsigned jobs;
    bool is_first_look; /* one schedule, which is cut at the deadline; or else as many as fit */
    gint64 deadline_us; /* 0: none */
    uint64_t most_events;
};

/* The report of a test that has had no visit. */
struct rb_report *rb_report_for_test(const struct rb_test *test, const struct rb_search *search);

/* Whether all that it has is a first look that ran out of time. */
bool rb_was_cut_for_time(const struct rb_report *report);

/* Takes over `earlier`, and returns the report that takes its place. */
struct rb_report *rb_visit_test(const struct rb_test *test, const struct rb_search *search,
                                const struct rb_grant *grant, struct rb_report *earlier);

#endif
