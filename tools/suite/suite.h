/* Explores each test of a plan. */
#ifndef RB_SUITE_SUITE_H
#define RB_SUITE_SUITE_H

#include "tools/explore/explore.h"
#include "tools/report/suite.h"
#include "tools/suite/plan.h"

/* `search` applies to each test, but its deadline, jobs, shard and `resume` to the suite. A test
 * ends once it has had `most_events`. */
struct rb_suite_report *rb_run_suite(struct rb_suite_plan *plan, const struct rb_search *search,
                                     uint64_t most_events, GError **error);

#endif
