/* Which threads can run. */
#ifndef RB_CORE_RUNNABLE_H
#define RB_CORE_RUNNABLE_H

#include "scheduler/core/thread.h"

struct rb_thread_list {
    struct rb_thread **threads;
    uint32_t count;
};

/* The threads in states RB_THREAD_RUNNABLE and RB_THREAD_GIVING_WAY. */
extern struct rb_thread_list rb_runnable;
extern struct rb_thread_list rb_giving_way;

void rb_runnable_init(void);
void rb_set_state(struct rb_thread *thread, enum rb_thread_state state);

static inline bool rb_can_run(const struct rb_thread *thread) {
    return thread->next.state == RB_THREAD_RUNNABLE || thread->next.state == RB_THREAD_GIVING_WAY;
}

static inline bool rb_is_blocked_on_lock(const struct rb_thread *thread) {
    return thread->next.state == RB_THREAD_BLOCKED &&
           (thread->next.op == RB_OP_LOCK || thread->next.op == RB_OP_LOCK_SHARED);
}

/* Whether something other than what it waits for ends the thread's wait, or suspends it. */
static inline bool rb_is_roused(const struct rb_thread *thread) {
    return thread->signals.is_due ||
           (rb_is_cancelled(thread) && thread->wait.kind->endings & RB_BY_CANCELLATION);
}

/* Works out again whether a thread that waits can run. Any other is left as it is. */
void rb_recheck_thread(struct rb_thread *thread);
/* Has the thread interrupted as it next runs, which it now can. */
void rb_make_due(struct rb_thread *thread);
void rb_recheck_waiters(struct rb_object *object);

/* Call it after changing anything that a wait on `object` looks at. */
static inline void rb_recheck(struct rb_object *object) {
    if (object->waiters)
        rb_recheck_waiters(object);
}

#endif
