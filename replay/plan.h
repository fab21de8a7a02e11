/* The decisions of one schedule, which the protocol sends as an rb_plan and its arrays. */
#ifndef RB_REPLAY_PLAN_H
#define RB_REPLAY_PLAN_H

#include "replay/json.h"
#include "replay/owned.h"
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

json_t *rb_decisions_to_json(const struct rb_decisions *decisions);
struct rb_decisions *rb_decisions_from_json(struct rb_reader *reader, const json_t *json);

#endif
