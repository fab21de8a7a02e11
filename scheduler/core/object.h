/* What a schedule knows of each address that a point has touched.
 *
 * The state of a mutex or semaphore is not here but in the program's own bytes, so that it is right
 * after a static initialiser, a memset or a snapshot. */
#ifndef RB_CORE_OBJECT_H
#define RB_CORE_OBJECT_H

#include "scheduler/detect/vclock.h"

struct rb_thread;

/* The last point that wrote an object, or read it. */
struct rb_touch {
    uint32_t thread;
    rb_site site; /* 0: there has been none */
};

struct rb_object {
    uintptr_t address;
    struct rb_thread *waiters;  /* whose next event waits on it, newest first */
    struct rb_thread *sleepers; /* who can be woken by a signal, oldest first */
    struct rb_vclock released;  /* what an acquire learns */
    uint32_t releaser; /* of an atomic: who heads its release sequence; RB_NONE if several */
    uint64_t history;  /* a hash of the order of the points that touched it */
    uint64_t readers;  /* those since the last write, in any order */
    struct rb_touch last_write;
    struct rb_touch last_read;
};

/* Finds the object or makes it. It lasts as long as the schedule. */
struct rb_object *rb_object_at(uintptr_t address);

void rb_objects_forget(void);

#endif
