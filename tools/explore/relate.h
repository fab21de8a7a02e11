/* Finds out which failures follow from a race or from one order, so that they can be grouped. */
#ifndef RB_EXPLORE_RELATE_H
#define RB_EXPLORE_RELATE_H

#include "tools/explore/explore.h"

/* Gives a `cause` to the first few findings that are no race, have a trace, and have none yet. A
 * lone finding needs none, unless it is a shard's. */
void rb_relate_findings(struct rb_report *report, const struct rb_search *search);

/* Makes merged shards say what one run would. */
void rb_drop_needless_cause(struct rb_report *report);

#endif
