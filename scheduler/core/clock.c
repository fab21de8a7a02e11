#include "scheduler/core/clock.h"

#include "scheduler/core/runnable.h"
#include "scheduler/core/system.h"

/* A read takes a microsecond. In a loop that does little but read, each takes twice as long after
 * every 64, up to 128 microseconds, so a busy wait of one second is 8,000 rounds. */
enum { READ_COST = 1000, READS_A_DOUBLING = 64, MAX_DOUBLINGS = 7, POLL_EVENTS = 16 };

struct rb_clock rb_clock = {.next_deadline = RB_FOREVER};

static struct {
    uint32_t last_event;
    uint32_t in_a_row;
} reads;

void rb_clock_init(void) {
    rb_clock.timers = rb_reserve(RB_MAX_LIVE_THREADS * sizeof(void *), false);
}

uint64_t rb_read_clock(struct rb_thread *self, rb_site site) {
    rb_step(self, RB_OP_CLOCK, RB_CLOCK_OBJECT, site);
    reads.in_a_row = rb_now.events - reads.last_event <= POLL_EVENTS ? reads.in_a_row + 1 : 0;
    reads.last_event = rb_now.events;
    rb_clock.skipped += READ_COST << RB_MIN(reads.in_a_row / READS_A_DOUBLING, MAX_DOUBLINGS);
    return rb_time();
}

void rb_timer_add(struct rb_thread *thread) {
    thread->timer_position = rb_clock.timer_count;
    rb_clock.timers[rb_clock.timer_count++] = thread;
    rb_clock.next_deadline = RB_MIN(rb_clock.next_deadline, thread->deadline);
}

void rb_timer_remove(struct rb_thread *thread) {
    struct rb_thread *last = rb_clock.timers[--rb_clock.timer_count];
    rb_clock.timers[thread->timer_position] = last;
    last->timer_position = thread->timer_position;
}

void rb_expire_timers(void) {
    rb_clock.next_deadline = RB_FOREVER;
    for (uint32_t i = rb_clock.timer_count; i > 0; i--) {
        struct rb_thread *thread = rb_clock.timers[i - 1];
        if (thread->deadline > rb_time()) {
            rb_clock.next_deadline = RB_MIN(rb_clock.next_deadline, thread->deadline);
            continue;
        }
        rb_timer_remove(thread);
        thread->expired = true;
        if (thread->next.state == RB_THREAD_BLOCKED)
            rb_set_state(thread, RB_THREAD_RUNNABLE);
    }
}

struct rb_thread *rb_first_timer(void) {
    struct rb_thread *first = NULL;
    for (uint32_t i = 0; i < rb_clock.timer_count; i++) {
        struct rb_thread *thread = rb_clock.timers[i];
        if (thread->next.state == RB_THREAD_BLOCKED &&
            (!first || thread->deadline < first->deadline))
            first = thread;
    }
    return first;
}

void rb_jump_to_deadline(struct rb_thread *thread, bool stall) {
    uint64_t jump = thread->deadline - rb_time();
    rb_clock.skipped += jump;
    if (stall)
        rb_clock.stall_left -= RB_MIN(jump, rb_clock.stall_left);
    rb_expire_timers();
}
