/* The program's threads. One runs at a time, so nothing in the library takes a lock. */
#ifndef RB_CORE_THREAD_H
#define RB_CORE_THREAD_H

#include "scheduler/carrier/carrier.h"
#include "scheduler/core/object.h"
#include "scheduler/core/spin.h"

#include <pthread.h>

/* A kind of wait: a mutex's, a semaphore's, a join's. */
struct rb_wait {
    const char *what; /* for reports: "to lock a mutex" */
    /* Whether the thread's next event can run. It may change only where rb_recheck follows. */
    bool (*ready)(const struct rb_thread *thread);
    /* Optional: the one thread that could end the wait, or NULL. */
    struct rb_thread *(*awaited)(const struct rb_thread *thread);
};

/* A lock that a thread holds. */
struct rb_held {
    uintptr_t address;
    rb_site site;
    uint32_t event;
};

enum { RB_MAX_HELD = 8 };

/* A thread's place among an object's sleepers. */
struct rb_sleep {
    struct rb_object *on; /* NULL once it is woken */
    struct rb_thread *next;
    uintptr_t address; /* on which it went to sleep */
    uint32_t mask;
};

struct rb_thread {
    /* What strategies see. It comes first, so its address is the thread's. */
    struct rb_event next;

    /* Read or written at every access. */
    uint64_t identity; /* its number, placed as in rb_access */
    struct rb_vclock clock;
    uint32_t recent_after; /* see rb_now */
    uint32_t ignored;      /* nested requests that the race detector overlook its accesses */
    uint32_t ignored_sync; /* and its synchronisation */
    uint32_t plain_writes;
    uint32_t footprint; /* a hash of the addresses accessed since its last point */

    /* The rest of the next event. */
    uintptr_t address;
    struct rb_object *object;      /* NULL if the event has none */
    const struct rb_wait *wait;    /* NULL if the event cannot block */
    uint64_t deadline;             /* RB_FOREVER if none */
    struct rb_thread *next_waiter; /* on the same object */
    uintptr_t wait_data;           /* for the wait's own use */
    bool expired;
    struct rb_sleep sleep;
    const char *opaque_name;

    uint32_t last_event;     /* kept up to date only while another thread runs */
    uint32_t position;       /* in the list that its state puts it in */
    uint32_t timer_position; /* in the list of timed waits */
    uint32_t unswitchable;   /* nested calls in which the C library holds a lock for it */
    uint64_t history;        /* a hash of the points that it has run or seen */
    struct rb_spin spin;
    uint32_t choices_made[RB_CHOICE_COUNT];

    struct rb_vclock fence_released; /* its clock at its last release fence */
    struct rb_vclock fence_acquired; /* what its next acquire fence will learn */
    uint32_t held_count;
    uint32_t held_unlisted; /* those for which the list had no room */
    struct rb_held held[RB_MAX_HELD];

    struct {
        uint64_t blocked;
        uint64_t pending;
        uint64_t awaited; /* those that would end its wait */
    } signals;

    void *(*routine)(void *);
    void *argument;
    void *result;
    bool detached;
    rb_site create_site;
    uint32_t create_event;
    uintptr_t outermost_frame; /* frames from here up are the library's */
    char name[RB_NAME_SIZE];   /* empty until the program gives one */
    struct rb_seat seat;
};

/* The calling thread; NULL where nothing is controlled, as in an opaque call or a native run. */
extern _Thread_local struct rb_thread *rb_self;

/* Hides the calling thread from every hook and interceptor, until `rb_self = ` the result. */
static inline struct rb_thread *rb_hide(void) {
    struct rb_thread *self = rb_self;
    rb_self = NULL;
    return self;
}

/* The calls that led here, in instrumented code. Deeper ones than the ring holds only blur it. */
extern _Thread_local struct rb_calls {
    uint32_t context;
    uint32_t depth;
    uint32_t callback_depth; /* of the call that a hidden pool has made, or 0 */
    rb_site callback_pool;
    uint32_t outer[64];
} rb_calls;

extern struct rb_threads {
    struct rb_thread **all; /* by number */
    uint32_t count;
    uint32_t live; /* not finished */
} rb_threads;

void rb_threads_init(void);

/* Runs `body` as thread 0. It does not return. */
__attribute__((noreturn)) void rb_run_main_thread(void (*body)(void));

/* Makes a thread whose first event is pending. Its creator has just run RB_OP_CREATE. */
struct rb_thread *rb_thread_create(struct rb_thread *creator, void *(*routine)(void *),
                                   void *argument, size_t stack_size);

/* Calls the thread's routine, and then ends the thread, also after pthread_exit. */
__attribute__((noreturn)) void rb_thread_run(struct rb_thread *self);

/* Frees the stack and the handle of a finished thread, which has been joined or detached. */
void rb_thread_retire(struct rb_thread *thread);

/* NULL if `handle` is no thread's, or a retired one's. */
struct rb_thread *rb_thread_of(pthread_t handle);

/* The thread whose stack or thread-local storage holds `address`, or NULL. */
struct rb_thread *rb_thread_owning(uintptr_t address);

/* Leaves only the calling main thread, with no past. */
void rb_threads_forget(struct rb_thread *self);

static inline uint32_t rb_number(const struct rb_thread *thread) {
    return thread->next.thread;
}

void rb_note_locked(struct rb_thread *self, const void *lock);
/* Returns false if the thread is known not to hold the lock. */
bool rb_note_unlocked(struct rb_thread *self, const void *lock);

#endif
