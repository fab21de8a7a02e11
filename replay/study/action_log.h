/* What the threads of one execution did, in a form that can be put in another order. */
#ifndef RB_REPLAY_STUDY_ACTION_LOG_H
#define RB_REPLAY_STUDY_ACTION_LOG_H

#include "replay/session/execution.h"

/* An event, or one range of an opaque call. */
struct rb_action {
    uint64_t address;
    uint64_t size;          /* 0: it touches nothing */
    const GPtrArray *stack; /* NULL until rb_log_add_stacks */
    uint32_t event;         /* 0: it did not happen */
    uint32_t thread;
    rb_site site;
    uint32_t held; /* the innermost rb_held_lock after it, or 0 */
    enum rb_op op;
    bool writes;
    bool failed;
    bool is_stale;  /* it missed a store */
    bool continues; /* another range of the event before */
    bool stalls;    /* as the flags of rb_run, on its first and on its last action */
    bool preempted;
};

/* A lock that a thread holds. */
struct rb_held_lock {
    uint32_t action; /* that took it */
    uint32_t outer;  /* the one that it took before and still holds, or 0 */
};

struct rb_action_log {
    GArray *actions;
    GArray *holds;      /* struct rb_held_lock, from index 1 */
    GArray *choices;    /* as in rb_full_plan */
    GArray *names;      /* struct rb_name_reply */
    GHashTable *stacks; /* each distinct stack, by its sites */
};

/* From an execution with RB_LOG_EVENTS. Of an endless loop, only the first rounds are kept. */
struct rb_action_log *rb_log_new(const struct rb_execution *execution);
void rb_log_free(struct rb_action_log *log);
RB_DEFINE_OWNED(rb_action_log, rb_log_free)

/* Appends an action. Which locks it holds follows from its thread's action `before`, or NULL. */
void rb_log_append(struct rb_action_log *log, struct rb_action action,
                   const struct rb_action *before);

/* Gives the actions from `first` on their stacks, by replaying the `plan` that made them. In a
 * very long log, the early actions get only their innermost call. */
bool rb_log_add_stacks(struct rb_action_log *log, size_t first, struct rb_session *session,
                       const struct rb_full_plan *plan, GError **error);

/* Of all its processes, main included. */
uint32_t rb_log_threads(const struct rb_action_log *log);

/* The first action of an event, or RB_NO_ACTION. */
#define RB_NO_ACTION UINT32_MAX
uint32_t rb_log_find(const struct rb_action_log *log, uint32_t event);

/* The thread's last action before the one at `end`, or NULL. */
const struct rb_action *rb_latest_action(const struct rb_action_log *log, size_t end,
                                         uint32_t thread);

/* A plan with the log's choices and no runs; rb_plan_add_action adds to it. */
struct rb_full_plan *rb_log_empty_plan(const struct rb_action_log *log);
void rb_plan_add_action(struct rb_full_plan *plan, const struct rb_action *action);

bool rb_action_takes_lock(const struct rb_action *action);
/* Whether it sends a signal or a cancellation, which can cut into whatever another thread does. */
bool rb_action_interrupts(const struct rb_action *action);
bool rb_action_begins_handler(const struct rb_action *action);

/* Whether the address is of the same sort of object as `example`, such as RB_PATH_OBJECT(0). */
static inline bool rb_object_is_like(uint64_t address, uint64_t example) {
    return address >> 60 == example >> 60;
}

static inline struct rb_action *rb_action_at(const struct rb_action_log *log, size_t index) {
    return &g_array_index(log->actions, struct rb_action, index);
}

static inline uint32_t rb_thread_at(const struct rb_action_log *log, size_t index) {
    return rb_action_at(log, index)->thread;
}

static inline const struct rb_held_lock *rb_held_lock_at(const struct rb_action_log *log,
                                                         uint32_t hold) {
    return &g_array_index(log->holds, struct rb_held_lock, hold);
}

#endif
