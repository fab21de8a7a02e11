/* Turns the replies of consecutive schedules into a report, with a trace for each new finding. */
#ifndef RB_EXPLORE_GATHER_H
#define RB_EXPLORE_GATHER_H

#include "replay/session/reply.h"
#include "tools/explore/explore.h"

struct rb_gatherer;

/* The search and the report must outlive it. `rules` are those that the program follows. */
struct rb_gatherer *rb_gatherer_new(const struct rb_search *search, struct rb_report *report,
                                    enum rb_rules rules);
void rb_gatherer_free(struct rb_gatherer *gatherer);
RB_DEFINE_OWNED(rb_gatherer, rb_gatherer_free)

/* Schedules before the report's next seed are not counted. If a trace cannot be written, its
 * schedule is still counted before the error is returned. If there is no time left to judge a
 * schedule, it is not counted, and the report's ending is set. */
bool rb_gather(struct rb_gatherer *gatherer, const struct rb_reply *reply,
               struct rb_symbols *symbols, GError **error);

#endif
