/* What a schedule knows of each address that a point has touched. The state of a mutex or semaphore
 * is not here, but in the program's own bytes. */
#ifndef RB_CORE_OBJECT_H
#define RB_CORE_OBJECT_H

#include "scheduler/base/vclock.h"

struct rb_thread;

/* The last point that wrote an object, or read it. */
struct rb_last_use {
    uint32_t thread;
    rb_site site; /* 0: there has been none */
};

struct rb_object {
    uintptr_t address;
    struct rb_thread *waiters;  /* whose next event waits on it, newest first */
    struct rb_thread *sleepers; /* who can be woken by a signal, oldest first */
    struct rb_vclock released;  /* what an acquire learns */
    uint32_t releaser;  /* of an atomic: who heads its release sequence; RB_NONE if several */
    uint32_t stored_by; /* and its last store or update: the thread, */
    uint32_t stored_at; /* the event, */
    bool stored_weakly; /* and whether that was less than seq_cst */
    uint8_t sizes;      /* of detect/builtin/stores.c: those of its atomics, or'ed together */
    union {
        uint32_t kept_store;          /* likewise: the number of the last one */
        uint64_t note;                /* of a side record: for its owner's use */
        struct rb_object *next_spare; /* of one that has been dropped */
    };
    uint64_t order_hash; /* a hash of the order of the points that touched it */
    uint64_t readers;    /* those since the last write, in any order */
    struct rb_last_use last_write;
    struct rb_last_use last_read;
};

/* Finds the object or makes it. It lasts as long as the schedule, but for those below. */
struct rb_object *rb_object_at(uintptr_t address);
/* NULL if it has not been made. */
struct rb_object *rb_object_if_any(uintptr_t address);

/* This part of the heap has been freed. The objects of its atomics go, unless a thread waits on
 * them, so a pointer to an atomic's object does not outlast a switch. */
void rb_drop_atomics(uintptr_t start, size_t size);

/* Some order needs a clock beside that of an event's object, or has no event. */
enum rb_side_record {
    RB_SIDE_PAST_READERS, /* of a read-write lock: only writers acquire it */
    RB_SIDE_EVEN_ROUND,   /* of a barrier */
    RB_SIDE_ODD_ROUND,
    RB_SIDE_WAKERS,            /* of a futex word, whose own object follows the rules of atomics */
    RB_SIDE_ANNOTATED_WRITERS, /* of an address, which no atomic store there resets */
    RB_SIDE_ANNOTATED_READERS,
    RB_SIDE_POOL_SUBMITTED, /* of a prebuilt pool's first site */
    RB_SIDE_POOL_DONE,
    RB_SIDE_INBOX,           /* of one end of a conduit */
    RB_SIDE_PATH,            /* of its hash */
    RB_SIDE_ENTRIES,         /* of a folder, by that too */
    RB_SIDE_SIGNAL,          /* of its number */
    RB_SIDE_CANCELLATION,    /* of a thread's number */
    RB_SIDE_FIBER,           /* of the program's own, by its handle */
    RB_SIDE_ASSEMBLY,        /* of 8 bytes, some of which inline assembly may use as an atomic */
    RB_SIDE_OTHER_PROCESSES, /* through which one thread may hear of another */
    RB_SIDE_EXIT_HANDLERS,
    RB_SIDE_ITERATION, /* of an OpenMP doacross loop, by a hash */
    RB_SIDE_DEPENDENCE /* of an OpenMP task's children on an address, likewise */
};

/* Their addresses lie above those of protocol.h. */
static inline struct rb_object *rb_side_object(enum rb_side_record record, uint64_t key) {
    return rb_object_at(key ^ (UINT64_C(0x90) + record) << 56);
}

void rb_objects_forget(void);

#endif
