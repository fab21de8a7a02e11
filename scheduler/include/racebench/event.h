/* The words that strategies and traces share: operations and choices. Values are never reused. */
#ifndef RACEBENCH_EVENT_H
#define RACEBENCH_EVENT_H

#include <stdint.h>

/* A place in the code, the same in every run of one build. */
typedef uint32_t rb_site;

/* What an event does to its object. */
enum rb_op {
    RB_OP_READ, /* plain memory, memcpy and its kin included */
    RB_OP_WRITE,
    RB_OP_FREE,
    RB_OP_LOAD, /* atomics */
    RB_OP_STORE,
    RB_OP_UPDATE, /* read-modify-write, compare-and-swap included */
    RB_OP_FENCE,
    RB_OP_OPAQUE, /* a call with declared ranges */
    RB_OP_CREATE,
    RB_OP_START, /* a thread's first event */
    RB_OP_END,   /* a thread's last event */
    RB_OP_JOIN,
    RB_OP_LOCK, /* a mutex, a spinlock, a write lock, a once */
    RB_OP_LOCK_SHARED,
    RB_OP_TRY_LOCK,
    RB_OP_UNLOCK,
    RB_OP_WAIT,   /* joins the waiters of a condition variable, futex or barrier */
    RB_OP_WAKE,   /* leaves them; also takes from a semaphore or a descriptor */
    RB_OP_SIGNAL, /* wakes waiters; also posts to a semaphore or a descriptor */
    RB_OP_OTHER,  /* any other call on a synchronisation object: init, destroy, detach */
    RB_OP_YIELD,
    RB_OP_SLEEP,
    RB_OP_CLOCK,
    RB_OP_EXIT, /* the process ends, and so conflicts with every other event */
    RB_OP_COUNT
};

/* A decision other than who runs next. Its value is below a bound, and 0 is the unsurprising one.
 */
enum rb_choice_kind {
    RB_CHOICE_WAITER,        /* which waiter wakes, counted from the one that has waited longest */
    RB_CHOICE_SPURIOUS_WAKE, /* 1: this wait ends for no reason */
    RB_CHOICE_WEAK_CAS,      /* 1: this weak compare-and-swap fails for no reason */
    RB_CHOICE_HEAP_REUSE,    /* 1: this schedule reuses freed blocks at once */
    RB_CHOICE_RANDOM,        /* rb_random */
    RB_CHOICE_ENTROPY,       /* seeds the bytes of getrandom and its kin */
    RB_CHOICE_SHORT_READ,    /* 1: this read of a stream gets half of what it could */
    RB_CHOICE_EARLY_SIGNAL,  /* 1: this signal came just before a wait, and so does not end it */
    RB_CHOICE_THREAD_FAULT,  /* 1: this pthread_create fails */
    RB_CHOICE_ALLOCATION_FAULT, /* 1: this allocation fails */
    RB_CHOICE_HASTE,            /* the clock gains this many microseconds; no strategy is asked */
    RB_CHOICE_STALE_LOAD, /* the chosen load reads this many readable stores before the newest */
    RB_CHOICE_COUNT
};

#endif
