#include "scheduler/core/clock.h"

#include "scheduler/base/lifetime.h"
#include "scheduler/core/runnable.h"

struct rb_clock rb_clock = {.next_deadline = RB_FOREVER};

void rb_clock_init(void) {
    rb_clock.timers = rb_reserve_kept(RB_MAX_LIVE_THREADS * sizeof(void *));
}

void rb_timer_add(struct rb_thread *thread) {
    thread->wait.timer_position = rb_clock.timer_count;
    rb_clock.timers[rb_clock.timer_count++] = thread;
    rb_clock.next_deadline = RB_MIN(rb_clock.next_deadline, thread->wait.deadline);
}

void rb_timer_remove(struct rb_thread *thread) {
    struct rb_thread *last = rb_clock.timers[--rb_clock.timer_count];
    rb_clock.timers[thread->wait.timer_position] = last;
    last->wait.timer_position = thread->wait.timer_position;
}

void rb_expire_timers(void) {
    rb_clock.next_deadline = RB_FOREVER;
    for (uint32_t i = rb_clock.timer_count; i > 0; i--) {
        struct rb_thread *thread = rb_clock.timers[i - 1];
        if (thread->wait.deadline > rb_time()) {
            rb_clock.next_deadline = RB_MIN(rb_clock.next_deadline, thread->wait.deadline);
            continue;
        }
        rb_timer_remove(thread);
        thread->wait.expired = true;
        if (thread->next.state == RB_THREAD_BLOCKED)
            rb_set_state(thread, RB_THREAD_RUNNABLE);
    }
}

struct rb_thread *rb_first_timer(void) {
    struct rb_thread *first = NULL;
    for (uint32_t i = 0; i < rb_clock.timer_count; i++) {
        struct rb_thread *thread = rb_clock.timers[i];
        if (thread->next.state == RB_THREAD_BLOCKED &&
            (!first || thread->wait.deadline < first->wait.deadline))
            first = thread;
    }
    return first;
}

void rb_jump_to_deadline(struct rb_thread *thread, bool stall) {
    uint64_t jump = thread->wait.deadline - rb_time();
    rb_clock.skipped += jump;
    if (stall)
        rb_clock.stall_left -= RB_MIN(jump, rb_clock.stall_left);
    rb_expire_timers();
}
