/* What the threads of one execution did, step by step, in a form that can be put in another order.
 */
#ifndef RB_REPLAY_STUDY_HISTORY_H
#define RB_REPLAY_STUDY_HISTORY_H

#include "replay/session/execution.h"

/* An event, or one range of an opaque call. */
struct rb_step {
    uint64_t address;
    uint64_t size;          /* 0: it touches nothing */
    const GPtrArray *stack; /* NULL until rb_history_add_stacks */
    uint32_t event;         /* 0: it did not happen */
    uint32_t thread;
    rb_site site;
    uint32_t held; /* the innermost rb_hold after it, or 0 */
    enum rb_op op;
    bool writes;
    bool failed;
    bool continues; /* another range of the event before */
    bool stalls;    /* as the flags of rb_run, on its first and on its last step */
    bool preempted;
};

/* A lock that a thread holds. */
struct rb_hold {
    uint32_t step;  /* that took it */
    uint32_t outer; /* the one that it took before and still holds, or 0 */
};

struct rb_history {
    GArray *steps;
    GArray *holds;
    GArray *choices;    /* as in rb_decisions */
    GArray *names;      /* struct rb_name_reply */
    GHashTable *stacks; /* each distinct stack, by its sites */
};

/* From an execution with RB_LOG_EVENTS. Of a loop that never ends, only the first rounds are kept.
 */
struct rb_history *rb_history_new(const struct rb_execution *execution);
void rb_history_free(struct rb_history *history);
RB_DEFINE_OWNED(rb_history)

/* Appends a step, and works out which locks it holds given the thread's step before, or NULL. */
void rb_history_append(struct rb_history *history, struct rb_step step,
                       const struct rb_step *before);

/* Gives the steps from `first` on their stacks, by replaying the `decisions` that made them. In a
 * very long history, the early steps get only their innermost call. */
bool rb_history_add_stacks(struct rb_history *history, size_t first, struct rb_session *session,
                           const struct rb_decisions *decisions, GError **error);

/* The first step of an event, or RB_NO_STEP. */
#define RB_NO_STEP UINT32_MAX
uint32_t rb_history_find(const struct rb_history *history, uint32_t event);

/* The thread's last step before the one at `end`, or NULL. */
const struct rb_step *rb_latest_step(const struct rb_history *history, size_t end, uint32_t thread);

/* Decisions with the history's choices and no runs; rb_decisions_add_step adds to them. */
struct rb_decisions *rb_history_decisions(const struct rb_history *history);
void rb_decisions_add_step(struct rb_decisions *decisions, const struct rb_step *step);

bool rb_step_takes_lock(const struct rb_step *step);

static inline struct rb_step *rb_step_at(const struct rb_history *history, size_t index) {
    return &g_array_index(history->steps, struct rb_step, index);
}

static inline const struct rb_hold *rb_hold_at(const struct rb_history *history, uint32_t hold) {
    return &g_array_index(history->holds, struct rb_hold, hold);
}

#endif
