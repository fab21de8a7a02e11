/* Other schedules that fail in the same way, against which a cause can be tested. */
#ifndef RB_REPLAY_STUDY_WITNESS_H
#define RB_REPLAY_STUDY_WITNESS_H

#include "replay/trace/trace.h"

/* Searches with fixed seeds: first at large, and then near the trace. Returns at most `wanted`
 * plans (struct rb_full_plan) with a finding of the trace's kind and place. `any_passed` is set if
 * some schedule had no finding. */
GPtrArray *rb_find_witnesses(const struct rb_trace *trace, unsigned wanted, bool *any_passed);

/* The same for one plan, or NULL, by a longer search in which the program has these `orders`
 * (struct rb_atomic_order). It adds the number of its schedules to `schedules`. */
struct rb_full_plan *rb_find_counterexample(const struct rb_trace *trace, GArray *orders,
                                            uint32_t *schedules);

#endif
