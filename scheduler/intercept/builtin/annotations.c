#include "scheduler/intercept/builtin/annotations.h"

#include "scheduler/detect/builtin/race.h"

/* ---- Order ---- */

/* These two also pair with the program's atomics, since they often stand in for a fence. */
DEFINE(void, __tsan_acquire, void *address) {
    if (rb_self) {
        rb_acquire(rb_self, rb_side_object(RB_SIDE_ANNOTATED_WRITERS, (uintptr_t)address));
        rb_acquire(rb_self, rb_object_at((uintptr_t)address));
    }
}

DEFINE(void, __tsan_release, void *address) {
    if (rb_self) {
        rb_release(rb_self, rb_side_object(RB_SIDE_ANNOTATED_WRITERS, (uintptr_t)address));
        rb_release(rb_self, rb_object_at((uintptr_t)address));
    }
}

ANNOTATION(AnnotateHappensAfter, void *address) {
    define___tsan_acquire(address);
}

ANNOTATION(AnnotateHappensBefore, void *address) {
    define___tsan_release(address);
}

/* ---- Ignoring ---- */

void rb_ignore(unsigned what, uintptr_t caller) {
    if (!rb_self)
        return;
    struct rb_ignores *ignores = &rb_self->ignores;
    if (!ignores->accesses && !ignores->sync)
        ignores->site = rb_site_at(caller);
    ignores->accesses += (what & RB_ACCESSES) != 0;
    ignores->sync += (what & RB_SYNC) != 0;
}

void rb_heed(unsigned what) {
    if (rb_self) {
        rb_self->ignores.accesses -= what & RB_ACCESSES && rb_self->ignores.accesses;
        rb_self->ignores.sync -= what & RB_SYNC && rb_self->ignores.sync;
    }
}

/* As in ThreadSanitizer, ignoring reads or writes ignores both. */
BRACKET(AnnotateIgnoreReadsBegin, AnnotateIgnoreReadsEnd, RB_ACCESSES)
BRACKET(AnnotateIgnoreWritesBegin, AnnotateIgnoreWritesEnd, RB_ACCESSES)
BRACKET(AnnotateIgnoreSyncBegin, AnnotateIgnoreSyncEnd, RB_SYNC)
BRACKET(__tsan_ignore_thread_begin, __tsan_ignore_thread_end, RB_ACCESSES | RB_SYNC)

ANNOTATION(AnnotateBenignRaceSized, void *address, size_t size) {
    if (rb_is_controlled())
        rb_allow_races((uintptr_t)address, size);
}

ANNOTATION(AnnotateBenignRace, void *address) {
    define_AnnotateBenignRaceSized(file, line, address, 1);
}

RB_ALIAS(WTFAnnotateHappensAfter, AnnotateHappensAfter);
RB_ALIAS(WTFAnnotateHappensBefore, AnnotateHappensBefore);
RB_ALIAS(WTFAnnotateBenignRaceSized, AnnotateBenignRaceSized);

/* ---- Accesses ---- */

/* The access is made on behalf of the code that `returns_to` is in, whose frame is not the lowest;
 * so no other thread may run, and take those below it for gone. */
static void access_for(const void *address, size_t size, unsigned flags, uintptr_t returns_to) {
    if (!rb_self)
        return;
    rb_self->unswitchable++;
    rb_access_for(returns_to - 1, address, size, flags);
    rb_self->unswitchable--;
}

#define ACCESSES_FOR(kind, flags)                                                                  \
    DEFINE(void, __tsan_##kind##_range_pc, void *address, size_t size, uintptr_t returns_to) {     \
        access_for(address, size, flags, returns_to);                                              \
    }                                                                                              \
    DEFINE(void, __tsan_external_##kind, void *object, uintptr_t returns_to) {                     \
        access_for(object, 1, flags, returns_to ?: RB_CALLER_ADDRESS + 1);                         \
    }                                                                                              \
    SIZED(kind, 1, flags)                                                                          \
    SIZED(kind, 2, flags) SIZED(kind, 4, flags) SIZED(kind, 8, flags) SIZED(kind, 16, flags)
#define SIZED(kind, size, flags)                                                                   \
    DEFINE(void, __tsan_##kind##size##_pc, void *address, uintptr_t returns_to) {                  \
        access_for(address, size, flags, returns_to);                                              \
    }

ACCESSES_FOR(read, 0)
ACCESSES_FOR(write, RB_WRITES)

/* A tag is its name. */
DEFINE(const void *, __tsan_external_register_tag, const char *name) {
    return name;
}

DEFINE(void, __tsan_external_assign_tag, void *object, const char *name) {
    if (rb_self)
        rb_set_buffer_name((uintptr_t)object, 1, name);
}

#define UNALIGNED(bits)                                                                            \
    DEFINE(uint##bits##_t, __sanitizer_unaligned_load##bits, const void *address) {                \
        uint##bits##_t value;                                                                      \
        if (rb_self)                                                                               \
            rb_plain_access(rb_self, address, sizeof value, 0, RB_CALLER);                         \
        memcpy(&value, address, sizeof value);                                                     \
        return value;                                                                              \
    }                                                                                              \
    DEFINE(void, __sanitizer_unaligned_store##bits, void *address, uint##bits##_t value) {         \
        if (rb_self)                                                                               \
            rb_plain_access(rb_self, address, sizeof value, RB_WRITES, RB_CALLER);                 \
        memcpy(address, &value, sizeof value);                                                     \
    }

UNALIGNED(16)
UNALIGNED(32)
UNALIGNED(64)

/* ---- Threads and fibers ---- */

ANNOTATION(AnnotateThreadName, const char *name) {
    if (rb_self)
        rb_set_thread_name(rb_self, name);
}

/* To the detector a fiber is the thread that runs it, so a switch matters only when a fiber moves
 * to another thread. A handle is a number that no object has. */
static _Thread_local uintptr_t running_fiber;

uintptr_t rb_current_fiber(void) {
    return running_fiber
               ?: rb_self ? RB_THREAD_OBJECT(rb_number(rb_self))
                          : (uintptr_t)&running_fiber;
}

DEFINE(uintptr_t, __tsan_get_current_fiber, void) {
    return rb_current_fiber();
}

DEFINE(uintptr_t, __tsan_create_fiber, void) {
    static _Atomic uintptr_t count;
    uintptr_t fiber = RB_THREAD_OBJECT(RB_MAX_THREADS + ++count);
    if (rb_self)
        rb_release(rb_self, rb_side_object(RB_SIDE_FIBER, fiber));
    return fiber;
}

DEFINE(void, __tsan_switch_to_fiber, uintptr_t fiber) {
    if (rb_self) {
        rb_self->life.has_contexts = true;
        rb_release(rb_self, rb_side_object(RB_SIDE_FIBER, rb_current_fiber()));
        rb_acquire(rb_self, rb_side_object(RB_SIDE_FIBER, fiber));
    }
    running_fiber = fiber;
}
