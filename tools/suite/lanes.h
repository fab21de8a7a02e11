/* Copies of the command that make visits side by side. Each lasts for the whole suite, and so reads
 * a program's symbols once. */
#ifndef RB_SUITE_LANES_H
#define RB_SUITE_LANES_H

#include "tools/suite/visit.h"

struct rb_lanes;

/* `tests` (struct rb_test) and `search` must outlive them. Each begins when it is first needed. */
struct rb_lanes *rb_lanes_new(const GPtrArray *tests, const struct rb_search *search);
void rb_lanes_free(struct rb_lanes *lanes);
RB_DEFINE_OWNED(rb_lanes, rb_lanes_free)

/* Fewer than `search->jobs` must be busy. */
bool rb_lanes_begin(struct rb_lanes *lanes, const struct rb_grant *grant,
                    const struct rb_report *earlier, GError **error);
bool rb_lanes_are_busy(const struct rb_lanes *lanes);

/* Waits a short while for a visit to end, and returns false if none has. `report` is set to NULL if
 * its lane has died. */
bool rb_lanes_wait(struct rb_lanes *lanes, struct rb_grant *grant, struct rb_report **report);

/* Makes each visit end as soon as it can. */
void rb_lanes_interrupt(const struct rb_lanes *lanes);

#endif
