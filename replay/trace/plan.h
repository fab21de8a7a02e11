/* A plan is the recorded decisions of one schedule: its runs and its choices. */
#ifndef RB_REPLAY_TRACE_PLAN_H
#define RB_REPLAY_TRACE_PLAN_H

#include "replay/base/json.h"
#include "replay/base/owned.h"
#include "scheduler/protocol.h"

/* The protocol's rb_plan is only the two counts that it sends ahead of these arrays. */
struct rb_full_plan {
    GArray *runs;    /* struct rb_run */
    GArray *choices; /* struct rb_choice */
};

struct rb_full_plan *rb_plan_new(void);
struct rb_full_plan *rb_plan_copy(const struct rb_full_plan *plan);
/* From the body of a PLAN reply. The choices come sorted by thread, kind and ordinal. */
struct rb_full_plan *rb_plan_decode(const struct rb_plan *counts);
void rb_plan_free(struct rb_full_plan *plan);
RB_DEFINE_OWNED(rb_full_plan, rb_plan_free)

uint64_t rb_plan_events(const struct rb_full_plan *plan);
uint32_t rb_plan_preemptions(const struct rb_full_plan *plan);
uint32_t rb_plan_stale_loads(const struct rb_full_plan *plan);
uint64_t rb_plan_hash(const struct rb_full_plan *plan);

/* Appends a run, or lengthens the last one if that means the same. */
void rb_plan_add_run(struct rb_full_plan *plan, uint32_t thread, uint32_t events, bool stalls);

/* The choices of `plan`, and its runs up to and including event `last`. */
struct rb_full_plan *rb_plan_prefix(const struct rb_full_plan *plan, uint64_t last);

/* A copy without empty runs, and with those joined that rb_plan_add_run joins. */
struct rb_full_plan *rb_plan_compact(const struct rb_full_plan *plan);

json_t *rb_plan_to_json(const struct rb_full_plan *plan);
struct rb_full_plan *rb_plan_from_json(struct rb_reader *reader, const json_t *json);

static inline struct rb_run *rb_run_at(const struct rb_full_plan *plan, size_t index) {
    return &g_array_index(plan->runs, struct rb_run, index);
}

#endif
