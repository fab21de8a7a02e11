/* Virtual time, in nanoseconds since the snapshot's process began. An event takes one. */
#ifndef RB_CORE_CLOCK_H
#define RB_CORE_CLOCK_H

#include "scheduler/core/now.h"

/* Reading a clock and the snapshot add to the first two, and a schedule sets what is left. */
extern struct rb_clock {
    uint64_t skipped;          /* the time that no event took */
    uint64_t cpu_time;         /* the process's, less rb_now.events */
    uint64_t next_deadline;    /* no timer is due sooner */
    uint64_t stall_left;       /* of --max-stall */
    uint64_t poll_left;        /* for which polling the clock may yet keep other threads waiting */
    struct rb_thread **timers; /* the threads in a timed wait that has not expired */
    uint32_t timer_count;
} rb_clock;

void rb_clock_init(void);

RB_INLINE uint64_t rb_time(void) {
    return rb_clock.skipped + rb_now.events;
}

/* The deadline that lies `duration` from now. */
static inline uint64_t rb_after(uint64_t duration) {
    return duration < RB_FOREVER - rb_time() ? rb_time() + duration : RB_FOREVER;
}

/* A thread's CPU time is that of its events, and of its reading of clocks. */
static inline uint64_t rb_cpu_time_of(const struct rb_thread *thread) {
    return thread->cpu_time + (thread == rb_now.thread ? rb_now.events : 0);
}

static inline uint64_t rb_process_cpu_time(void) {
    return rb_clock.cpu_time + rb_now.events;
}

void rb_timer_add(struct rb_thread *thread);
void rb_timer_remove(struct rb_thread *thread);

/* Ends every timed wait whose deadline has come. */
void rb_expire_timers(void);

/* The blocked thread whose deadline comes first, or NULL. */
struct rb_thread *rb_first_timer(void);

/* Whether --max-stall still allows a jump to the thread's deadline while others could run. */
static inline bool rb_may_stall_for(const struct rb_thread *thread) {
    return thread->wait.deadline - rb_time() <= rb_clock.stall_left;
}

/* Moves the clock to the thread's deadline. A stall is charged to --max-stall. */
void rb_jump_to_deadline(struct rb_thread *thread, bool stall);

#endif
