/* The decisions of one schedule, which the protocol sends as an rb_plan and its arrays. */
#ifndef RB_REPLAY_TRACE_PLAN_H
#define RB_REPLAY_TRACE_PLAN_H

#include "replay/base/json.h"
#include "replay/base/owned.h"
#include "scheduler/protocol.h"

struct rb_decisions {
    GArray *runs;    /* struct rb_run */
    GArray *choices; /* struct rb_choice */
};

struct rb_decisions *rb_decisions_new(void);
struct rb_decisions *rb_decisions_copy(const struct rb_decisions *decisions);
/* From the body of a PLAN reply. The choices come sorted by thread, kind and ordinal. */
struct rb_decisions *rb_decisions_decode(const struct rb_plan *plan);
void rb_decisions_free(struct rb_decisions *decisions);
RB_DEFINE_OWNED(rb_decisions)

uint64_t rb_decisions_events(const struct rb_decisions *decisions);
uint32_t rb_decisions_preemptions(const struct rb_decisions *decisions);
uint64_t rb_decisions_hash(const struct rb_decisions *decisions);

/* Appends a run, or lengthens the last one if that means the same. */
void rb_decisions_add_run(struct rb_decisions *decisions, uint32_t thread, uint32_t events,
                          bool stalls);

/* The choices of `decisions`, and its runs up to and including event `last`. */
struct rb_decisions *rb_decisions_prefix(const struct rb_decisions *decisions, uint64_t last);

json_t *rb_decisions_to_json(const struct rb_decisions *decisions);
struct rb_decisions *rb_decisions_from_json(struct rb_reader *reader, const json_t *json);

static inline struct rb_run *rb_run_at(const struct rb_decisions *decisions, size_t index) {
    return &g_array_index(decisions->runs, struct rb_run, index);
}

#endif
