#include "scheduler/core/runnable.h"

#include "scheduler/base/lifetime.h"
#include "scheduler/core/now.h"

struct rb_thread_list rb_runnable;
struct rb_thread_list rb_giving_way;

void rb_runnable_init(void) {
    rb_runnable.threads = rb_reserve_kept(RB_MAX_LIVE_THREADS * sizeof(void *));
    rb_giving_way.threads = rb_reserve_kept(RB_MAX_LIVE_THREADS * sizeof(void *));
}

static struct rb_thread_list *list_of(const struct rb_thread *thread) {
    return thread->next.state == RB_THREAD_RUNNABLE     ? &rb_runnable
           : thread->next.state == RB_THREAD_GIVING_WAY ? &rb_giving_way
                                                        : NULL;
}

void rb_set_state(struct rb_thread *thread, enum rb_thread_state state) {
    struct rb_thread_list *list = list_of(thread);
    if (list) {
        struct rb_thread *last = list->threads[--list->count];
        list->threads[thread->position] = last;
        last->position = thread->position;
    }
    thread->next.state = (uint8_t)state;
    list = list_of(thread);
    if (list) {
        thread->position = list->count;
        list->threads[list->count++] = thread;
    }
}

/* An unlock that is a repeat has no news for it. Threads that poll under one lock would otherwise
 * keep each other runnable for ever. */
static enum rb_thread_state state_once_ready(const struct rb_thread *waiter) {
    return waiter->wait.gave_way && rb_now.thread->spin.repeats ? RB_THREAD_GIVING_WAY
                                                                : RB_THREAD_RUNNABLE;
}

static void recheck(struct rb_thread *waiter) {
    bool ready = waiter->wait.expired || waiter->wait.kind->ready(waiter) || rb_is_roused(waiter);
    if (ready == rb_can_run(waiter))
        return;
    if (!ready)
        waiter->wait.gave_way = waiter->next.state == RB_THREAD_GIVING_WAY;
    rb_set_state(waiter, ready ? state_once_ready(waiter) : RB_THREAD_BLOCKED);
}

void rb_recheck_thread(struct rb_thread *thread) {
    if (thread->wait.kind && thread->next.state != RB_THREAD_FINISHED)
        recheck(thread);
}

void rb_make_due(struct rb_thread *thread) {
    thread->signals.is_due = true;
    if (thread->next.state != RB_THREAD_FINISHED)
        rb_set_state(thread, RB_THREAD_RUNNABLE);
}

void rb_recheck_waiters(struct rb_object *object) {
    for (struct rb_thread *waiter = object->waiters; waiter; waiter = waiter->wait.next)
        recheck(waiter);
}
