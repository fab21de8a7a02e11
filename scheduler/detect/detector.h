/* What the library asks of its detector. It is linked with one of two: builtin/, or tsan/ around
 * clang's ThreadSanitizer. base/upcalls.h names four more functions that each defines. */
#ifndef RB_DETECT_DETECTOR_H
#define RB_DETECT_DETECTOR_H

#include "scheduler/core/thread.h"
#include "scheduler/detect/orders.h"
#include "scheduler/modules/module.h"

/* ---- Its life ---- */

/* Marks the program as built for racebench, and with which detector. */
extern const struct rb_hello rb_hello;
#define RB_MARKER __attribute__((used, retain, section(RB_MARKER_SECTION)))

/* For a function of this header that returns nothing, and has nothing to do in one detector. */
#define RB_NO_EFFECT(function)                                                                     \
    void no_##function(void) __asm__(#function);                                                   \
    void no_##function(void) {}

/* The prelink step puts these around the library's code. */
extern const char rb_code_start[], rb_code_end[];

void rb_detector_init(void);
/* The carrier that it needs, or NULL if any will do. */
const struct rb_carrier *rb_detector_carrier(void);
/* Warns if it cannot follow a file that has been loaded. */
void rb_detector_check_module(const struct rb_module *module);
/* Nothing so far can race with what comes. */
void rb_detector_snapshot(void);
/* When a schedule's races must be named, with both their accesses. Later is quicker. */
enum rb_naming { RB_NAME_AT_ONCE, RB_NAME_IN_A_RERUN, RB_NAME_NEVER };
/* A schedule begins in this process. */
void rb_detector_begin(enum rb_naming naming);
/* The schedule is ending, and may get one more finding. */
void rb_detector_finish(void);
/* It has ended. Returns false if its seed must run again, for a race to be named. A second run that
 * has gone another way gets the findings of the first. */
bool rb_detector_accept_run(void);

/* For restore isolation: the memory to copy back, which grows at its ends, where it must be zeroed
 * again. */
enum { RB_DETECTOR_EXTENTS = 9 };
void rb_detector_extents(struct rb_extent extents[RB_DETECTOR_EXTENTS]);
/* Forgets every access. No restore does that by itself. */
void rb_detector_rewind(void);

/* ---- Accesses, by the running event ---- */

enum rb_access_flag { RB_WRITES = 1, RB_ATOMIC = 2, RB_FREES = 4 };

static inline const char *rb_access_verb(unsigned flags) {
    static const char *const verbs[] = {"reads", "writes", "atomically reads", "atomically writes"};
    return flags & RB_FREES ? "frees" : verbs[flags];
}

static inline const char *rb_past_verb(unsigned flags) {
    static const char *const verbs[] = {"read", "wrote", "atomically read", "atomically wrote"};
    return flags & RB_FREES ? "freed" : verbs[flags];
}

/* Checks an access for races, and notes it. */
void rb_check_range(struct rb_thread *self, uintptr_t address, size_t size, unsigned flags,
                    rb_site site);

/* Ends the schedule with a finding unless the event may touch all these bytes. `verb` says how it
 * does: "reads", "locks a mutex of". */
void rb_check_usable(struct rb_thread *self, uintptr_t address, size_t size, const char *verb);

static inline void rb_detect_range(struct rb_thread *self, uintptr_t address, size_t size,
                                   unsigned flags, rb_site site) {
    self->next.site = site;
    rb_check_usable(self, address, size, rb_access_verb(flags));
    rb_check_range(self, address, size, flags, site);
}

/* Counts a plain read or write by the code at `caller`, if that is no point and needs no check.
 * Returns whether it has. `size` is not 0. */
bool rb_count_if_checked(uintptr_t caller, uintptr_t address, size_t size, unsigned flags);

/* The event uses the synchronisation object at its address, which must not be freed or rewritten
 * meanwhile. */
void rb_detect_use(struct rb_thread *self, size_t size, const char *verb);

/* The access and the order of an atomic. `op` is what it turned out to do, and `order` is one of
 * the __ATOMIC_ constants. */
void rb_detect_atomic(struct rb_thread *self, struct rb_object *object, size_t size, enum rb_op op,
                      int order);

/* The memory is new, though its address is not. */
void rb_forget_accesses(uintptr_t address, size_t size);

/* Around an opaque call, whose event has the ranges. `depth` counts nested ones from 1. */
void rb_guard_opaque_call(const struct rb_thread *self, unsigned depth);
void rb_check_opaque_call(unsigned depth);

/* ---- Order ---- */

/* What the thread has done so far happens before what follows any later acquire of `object`. */
void rb_release(struct rb_thread *self, struct rb_object *object);
void rb_acquire(struct rb_thread *self, struct rb_object *object);

/* `order` is one of the __ATOMIC_ constants. ThreadSanitizer follows no fences. */
void rb_order_fence(struct rb_thread *self, int order);

/* The object is made anew, and orders nothing of its past. */
void rb_order_reset(struct rb_object *object);

void rb_order_start(struct rb_thread *creator, struct rb_thread *thread);
/* After the thread's RB_OP_END. A join acquires that event's object. */
void rb_order_end(struct rb_thread *self);

/* ---- Old stores, while rb_now.keeps_stores; ThreadSanitizer has none ---- */

/* Before rb_detect_atomic: the running atomic replaces `old` with `new`, or reads the newest. */
void rb_keep_store(struct rb_thread *self, size_t size, int order, const void *old,
                   const void *new);
void rb_keep_load(struct rb_thread *self, size_t size, int order);

/* In the place of both, the running atomic may read an older store whose value is not `unwanted`,
 * which may be NULL. If it does, the value goes to `found` and the result is true. */
bool rb_load_old_store(struct rb_thread *self, size_t size, int order, const void *unwanted,
                       void *found);

/* ---- Hidden threads, which only ThreadSanitizer follows ---- */

void rb_hidden_access(const void *address, size_t size, unsigned flags, uintptr_t caller);
void rb_hidden_acquire(void *address);
void rb_hidden_release(void *address);
/* Makes it overlook the calling thread's accesses and synchronisation, or look again. */
void rb_detector_overlook(bool overlook);

#endif
