/* ThreadSanitizer's public interface and dynamic annotations, which libraries call when they see
 * that they are built for it. Where no thread is controlled they do nothing. */
#include "scheduler/detect/builtin/race.h"
#include "scheduler/detect/tsan/interface.h"
#include "scheduler/intercept/intercept.h"
#include "scheduler/memory/access.h"

#define DEFINE(type, name, ...) RB_DEFINE_AS(#name, type, define_##name, __VA_ARGS__)
#define ANNOTATION(name, ...)                                                                      \
    DEFINE(void, name, const char *file __attribute__((unused)), int line __attribute__((unused)), \
           ##__VA_ARGS__)
#define NO_EFFECT(name)                                                                            \
    DEFINE(void, name, void) {}

/* ---- Order ---- */

static struct rb_object *annotated(const void *address, bool of_writers) {
    return rb_side_object(of_writers ? RB_SIDE_ANNOTATED_WRITERS : RB_SIDE_ANNOTATED_READERS,
                          (uintptr_t)address);
}

/* These two also pair with the program's atomics, since they often stand in for a fence. */
DEFINE(void, __tsan_acquire, void *address) {
    if (rb_self) {
        rb_acquire(rb_self, annotated(address, true));
        rb_acquire(rb_self, rb_object_at((uintptr_t)address));
    }
}

DEFINE(void, __tsan_release, void *address) {
    if (rb_self) {
        rb_release(rb_self, annotated(address, true));
        rb_release(rb_self, rb_object_at((uintptr_t)address));
    }
}

ANNOTATION(AnnotateHappensAfter, void *address) {
    __tsan_acquire(address);
}

ANNOTATION(AnnotateHappensBefore, void *address) {
    __tsan_release(address);
}

/* ---- Ignoring ---- */

enum { ACCESSES = 1, SYNC = 2 };

static void ignore(unsigned what) {
    if (rb_self) {
        rb_self->ignores.accesses += (what & ACCESSES) != 0;
        rb_self->ignores.sync += (what & SYNC) != 0;
    }
}

static void heed(unsigned what) {
    if (rb_self) {
        rb_self->ignores.accesses -= what & ACCESSES && rb_self->ignores.accesses;
        rb_self->ignores.sync -= what & SYNC && rb_self->ignores.sync;
    }
}

/* The arguments that these are given mean nothing here. */
#define BRACKET(begin, end, what)                                                                  \
    DEFINE(void, begin, void) {                                                                    \
        ignore(what);                                                                              \
    }                                                                                              \
    DEFINE(void, end, void) {                                                                      \
        heed(what);                                                                                \
    }

/* As in ThreadSanitizer, ignoring reads or writes ignores both. */
BRACKET(AnnotateIgnoreReadsBegin, AnnotateIgnoreReadsEnd, ACCESSES)
BRACKET(AnnotateIgnoreWritesBegin, AnnotateIgnoreWritesEnd, ACCESSES)
BRACKET(AnnotateIgnoreSyncBegin, AnnotateIgnoreSyncEnd, SYNC)
BRACKET(__tsan_ignore_thread_begin, __tsan_ignore_thread_end, ACCESSES | SYNC)

ANNOTATION(AnnotateBenignRaceSized, void *address, size_t size) {
    if (rb_is_controlled())
        rb_allow_races((uintptr_t)address, size);
}

ANNOTATION(AnnotateBenignRace, void *address) {
    define_AnnotateBenignRaceSized(file, line, address, 1);
}

/* ---- Locks of the program's own. What they do inside is scheduled, but orders nothing. ---- */

enum { READ_LOCK = 1 << 3, TRY_FAILED = 1 << 5 };

static void locked(const void *lock, bool writes) {
    if (rb_self)
        rb_acquire(rb_self, annotated(lock, true));
    if (rb_self && writes)
        rb_acquire(rb_self, annotated(lock, false));
}

static void unlocking(const void *lock, bool writes) {
    if (rb_self)
        rb_release(rb_self, annotated(lock, writes));
}

static void forget(const void *lock) {
    if (rb_self) {
        rb_order_reset(annotated(lock, true));
        rb_order_reset(annotated(lock, false));
    }
}

DEFINE(void, __tsan_mutex_pre_lock, void) {
    ignore(ACCESSES | SYNC);
}

DEFINE(void, __tsan_mutex_post_lock, void *lock, unsigned flags) {
    heed(ACCESSES | SYNC);
    if (!(flags & TRY_FAILED))
        locked(lock, !(flags & READ_LOCK));
}

/* The result only ever comes back to __tsan_mutex_post_lock, as a depth that is not kept here. */
DEFINE(int, __tsan_mutex_pre_unlock, void *lock, unsigned flags) {
    unlocking(lock, !(flags & READ_LOCK));
    ignore(ACCESSES | SYNC);
    return 0;
}

DEFINE(void, __tsan_mutex_post_unlock, void) {
    heed(ACCESSES | SYNC);
}

BRACKET(__tsan_mutex_pre_signal, __tsan_mutex_post_signal, ACCESSES | SYNC)
BRACKET(__tsan_mutex_post_divert, __tsan_mutex_pre_divert, ACCESSES | SYNC)

/* A static lock may be used before its constructor runs and after its destructor, so only one that
 * is known to be no such thing loses its past. */
DEFINE(void, __tsan_mutex_destroy, void *lock, unsigned flags) {
    enum { NOT_STATIC = 1 << 8 };
    if (flags & NOT_STATIC)
        forget(lock);
}

ANNOTATION(AnnotateRWLockAcquired, void *lock, long writes) {
    locked(lock, writes);
}

ANNOTATION(AnnotateRWLockReleased, void *lock, long writes) {
    unlocking(lock, writes);
}

/* ---- Accesses ---- */

/* A library says that it reads or writes one of its objects, on behalf of the code at `caller`. */
static void access_for(const void *object, unsigned flags, uintptr_t caller) {
    if (rb_self && !rb_is_prebuilt(rb_site_at(caller)))
        rb_plain_access(rb_self, object, 1, flags, rb_site_at(caller));
}

DEFINE(void, __tsan_external_read, void *object, uintptr_t returns_to) {
    access_for(object, 0, returns_to ? returns_to - 1 : RB_CALLER_ADDRESS);
}

DEFINE(void, __tsan_external_write, void *object, uintptr_t returns_to) {
    access_for(object, RB_WRITES, returns_to ? returns_to - 1 : RB_CALLER_ADDRESS);
}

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

DEFINE(void *, __tsan_get_current_fiber, void) {
    return &rb_calls;
}

DEFINE(void *, __tsan_create_fiber, void) {
    if (rb_is_controlled())
        rb_refuse("%s calls __tsan_create_fiber, and racebench cannot schedule a program's own "
                  "fibers; leave them out of the test, or use --scheduler threads",
                  rb_module_name(RB_CALLER));
    return &rb_calls;
}

/* ---- Questions, and what has no effect that matters here ---- */

DEFINE(int, RunningOnValgrind, void) {
    return 0;
}

DEFINE(double, ValgrindSlowdown, void) {
    return 1;
}

DEFINE(const char *, ThreadSanitizerQuery, const char *question) {
    return strcmp(question, "pure_happens_before") == 0 ? "1" : "0";
}

NO_EFFECT(__tsan_mutex_create)
NO_EFFECT(__tsan_external_register_header)
NO_EFFECT(__tsan_destroy_fiber)
NO_EFFECT(__tsan_switch_to_fiber)
NO_EFFECT(__tsan_set_fiber_name)
NO_EFFECT(__tsan_flush_memory)
NO_EFFECT(__sanitizer_print_stack_trace)
NO_EFFECT(__sanitizer_set_death_callback)
NO_EFFECT(__sanitizer_set_report_path)
NO_EFFECT(__sanitizer_report_error_summary)
NO_EFFECT(AnnotateRWLockCreate)
NO_EFFECT(AnnotateRWLockCreateStatic)
NO_EFFECT(AnnotateRWLockDestroy)
NO_EFFECT(AnnotateCondVarSignal)
NO_EFFECT(AnnotateCondVarSignalAll)
NO_EFFECT(AnnotateCondVarWait)
NO_EFFECT(AnnotateMutexIsNotPHB)
NO_EFFECT(AnnotateMutexIsUsedAsCondVar)
NO_EFFECT(AnnotatePCQCreate)
NO_EFFECT(AnnotatePCQDestroy)
NO_EFFECT(AnnotatePCQGet)
NO_EFFECT(AnnotatePCQPut)
NO_EFFECT(AnnotateEnableRaceDetection)
NO_EFFECT(AnnotateExpectRace)
NO_EFFECT(AnnotateFlushExpectedRaces)
NO_EFFECT(AnnotateFlushState)
NO_EFFECT(AnnotateNewMemory)
NO_EFFECT(AnnotateMemoryIsInitialized)
NO_EFFECT(AnnotateMemoryIsUninitialized)
NO_EFFECT(AnnotatePublishMemoryRange)
NO_EFFECT(AnnotateUnpublishMemoryRange)
NO_EFFECT(AnnotateTraceMemory)
NO_EFFECT(AnnotateNoOp)
