/* The program's threads. One runs at a time, so nothing in the library takes a lock. */
#ifndef RB_CORE_THREAD_H
#define RB_CORE_THREAD_H

#include "scheduler/carrier/carrier.h"
#include "scheduler/core/thread_parts.h"

#include <pthread.h>

struct rb_thread {
    /* Its next event. What strategies see of that comes first, so its address is the thread's. */
    struct rb_event next;
    uintptr_t address;
    struct rb_object *object; /* NULL if the event has none */
    const char *opaque_name;

    struct rb_race_state races;
    struct rb_ignores ignores;
    struct rb_spin spin;
    struct rb_cycle cycle;
    struct rb_waiting wait;
    struct rb_sleep sleep;
    struct rb_locks locks;
    struct rb_signals signals;
    struct rb_cancellation cancellation;
    struct rb_life life;
    struct rb_settings settings;
    struct rb_carrier_state carrier;

    uint32_t unswitchable; /* nested calls in which the C library holds a lock for it */
    uint32_t last_event;   /* step/step.c keeps it up to date while another thread runs */
    uintptr_t paused_at;   /* likewise: its stack pointer as it let another run */
    uint64_t cpu_time;     /* likewise; while it runs, less rb_now.events */
    uint32_t position;     /* of runnable.c: in the list that its state puts it in */
    uint64_t order_hash;   /* of decide/coverage.c: the points that it has run or seen */
    uint32_t choices_made[RB_CHOICE_COUNT]; /* of decide/choice.c */
    struct rb_range seq_cst_ranges[2];      /* of memory/atomic.c */
};

extern struct rb_threads {
    struct rb_thread **all; /* by number */
    uint32_t count;
    uint32_t live;            /* not finished */
    _Atomic uint32_t native;  /* those that pthread_create has started in a native schedule */
    struct rb_thread *main;   /* thread 0, or in a child the one that forked */
    struct rb_thread *kernel; /* NULL, or the one that sends what the kernel would */
} rb_threads;

/* The ids that have been given out. It travels. */
extern uint32_t rb_thread_ids;

/* What every thread runs on. */
extern const struct rb_carrier *rb_carrier;

void rb_threads_init(const struct rb_carrier *carrier);

/* Numbers a new thread, gives it a slot and makes it runnable. Returns the memory that the slot's
 * last thread had, if there was one. */
struct rb_extent rb_thread_enrol(struct rb_thread *thread, uint32_t parent, size_t stack_size);
void rb_thread_finished(struct rb_thread *self);

/* Frees the stack and the handle of a finished thread, which has been joined or detached. */
void rb_thread_retire(struct rb_thread *thread);

/* NULL if `handle` is no thread's, or a retired one's. */
struct rb_thread *rb_thread_of(pthread_t handle);

/* The thread whose stack or thread-local storage holds `address`, or NULL. */
struct rb_thread *rb_thread_owning(uintptr_t address);

/* Leaves only the calling main thread, with no past. */
void rb_threads_forget(struct rb_thread *self);

/* In a child of fork: leaves only the caller alive, under a new id. */
void rb_threads_leave_behind(struct rb_thread *self, uint32_t id);

/* NULL unless it is one of this process's. */
struct rb_thread *rb_thread_with_global_id(uint32_t id);

static inline uint32_t rb_live_program_threads(void) {
    return rb_threads.live - (rb_threads.kernel != NULL);
}

static inline bool rb_is_cancelled(const struct rb_thread *thread) {
    return thread->cancellation.requested && !thread->cancellation.disabled;
}

/* NULL if there is none. */
static inline struct rb_thread *rb_thread_numbered(uint32_t number) {
    return number < rb_threads.count ? rb_threads.all[number] : NULL;
}

static inline uint32_t rb_number(const struct rb_thread *thread) {
    return thread->next.thread;
}

#endif
