/* What a finding needs besides an order of events: things that are allowed, and rare. */
#ifndef RB_REPLAY_TRACE_NEED_H
#define RB_REPLAY_TRACE_NEED_H

#include "replay/base/json.h"
#include "scheduler/protocol.h"

/* A need's kind is this, or an rb_choice_kind. */
enum { RB_NEED_STALL = RB_CHOICE_COUNT, RB_NEED_KINDS };

struct rb_need {
    uint32_t kind;
    uint64_t stall_ns; /* of a stall: the least that has done it, */
    const char *wait;  /* and the place of the wait that it ends; interned, or NULL */
    /* Of a stale load, all interned: its sentence, and the places of the load, of the store that it
     * reads, which is NULL if no atomic made that, and of the store that it misses. */
    const char *text, *load, *read, *missed;
};

GArray *rb_needs_new(void);

/* "spurious-wake"; or NULL for a choice that is nothing unusual. */
const char *rb_need_name(uint32_t kind);
/* "a spurious wake-up: ...". Interned. */
const char *rb_need_text(const struct rb_need *need);

/* Another schedule has shown the finding. It drops what that did without, and may lower the stall.
 */
void rb_needs_narrow(GArray *needs, const struct rb_surprises_reply *other);
/* The same for what another shard has found. Either may be NULL, for unknown. */
void rb_needs_intersect(GArray *needs, const GArray *others);

/* NULL stands for null, in both. */
json_t *rb_needs_to_json(const GArray *needs);
GArray *rb_read_needs(struct rb_reader *reader, const json_t *object, const char *key);

#endif
