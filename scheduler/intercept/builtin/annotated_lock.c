/* Locks of the program's own. What they do inside is scheduled, but orders nothing. */
#include "scheduler/base/lifetime.h"
#include "scheduler/detect/builtin/heap.h"
#include "scheduler/intercept/builtin/annotations.h"

enum {
    LINKER_INITIALISED = 1 << 0,
    READ_LOCK = 1 << 3,
    TRY_FAILED = 1 << 5,
    RECURSIVE_LOCK = 1 << 6,
    RECURSIVE_UNLOCK = 1 << 7,
    NOT_STATIC = 1 << 8
};

struct state {
    uintptr_t writer; /* a fiber, or 0 */
    uint32_t depth;
    uint32_t readers;
    uint32_t since; /* the event of its last change */
    bool is_static;
    bool is_dynamic; /* it was created with NOT_STATIC */
};

/* Locks that are held from before the snapshot, or by hidden code. Their states are not known. */
static uint32_t unseen_holds;

static struct rb_object *writers_of(const void *lock) {
    return rb_side_object(RB_SIDE_ANNOTATED_WRITERS, (uintptr_t)lock);
}

static struct rb_object *readers_of(const void *lock) {
    return rb_side_object(RB_SIDE_ANNOTATED_READERS, (uintptr_t)lock);
}

/* NULL where it is not followed. A lock in a block that is newer than its state is another. */
static struct state *state_of(const void *lock) {
    if (!rb_self || !rb_process.after_snapshot)
        return NULL;
    struct rb_object *object = writers_of(lock);
    object->note = object->note ?: (uintptr_t)rb_arena_allocate(sizeof(struct state));
    struct state *state = (struct state *)object->note;
    bool is_held = state->writer || state->readers;
    const struct rb_block *block =
        is_held && rb_in_heap((uintptr_t)lock) ? rb_block_near((uintptr_t)lock) : NULL;
    if (block && block->allocated.event > state->since)
        *state = (struct state){0};
    state->since = rb_now.events;
    return state;
}

static __attribute__((noreturn)) void fail(const char *verb, const char *why, uintptr_t caller) {
    rb_fail(RB_MISUSE, rb_site_at(caller), "makes the call", "%s %s an annotated lock that %s",
            rb_thread_name(rb_self).text, verb, why);
}

static void locked(const void *lock, bool writes, uint32_t depth, uintptr_t caller) {
    struct state *state = state_of(lock);
    if (!state) {
        unseen_holds += rb_is_controlled() ? depth : 0;
    } else if (state->writer && state->writer != rb_current_fiber()) {
        fail("takes", "another holds for writing", caller);
    } else if (!writes && state->writer) {
        fail("takes", "it holds for writing, for reading", caller);
    } else if (writes) {
        state->writer = rb_current_fiber();
        state->depth += depth;
    } else {
        state->readers++;
    }
    if (rb_self)
        rb_acquire(rb_self, writers_of(lock));
    if (rb_self && writes)
        rb_acquire(rb_self, readers_of(lock));
}

/* Returns the depth that it gives up. */
static uint32_t unlocking(const void *lock, bool writes, bool wholly, uintptr_t caller) {
    struct state *state = state_of(lock);
    uint32_t depth = 1;
    if (state && writes && state->writer == rb_current_fiber()) {
        depth = wholly ? state->depth : 1;
        state->depth -= depth;
        state->writer = state->depth ? state->writer : 0;
    } else if (state && !writes && state->readers) {
        state->readers--;
    } else if (!state || (unseen_holds && !state->writer)) {
        unseen_holds -= rb_is_controlled() && unseen_holds;
    } else {
        fail("releases", writes ? "it does not hold" : "nobody holds for reading", caller);
    }
    if (rb_self)
        rb_release(rb_self, writes ? writers_of(lock) : readers_of(lock));
    return depth;
}

/* A static lock may be used before its constructor runs and after its destructor. */
static void create(const void *lock, unsigned flags) {
    struct state *state = state_of(lock);
    if (state && flags & LINKER_INITIALISED)
        state->is_static = true;
    else if (state)
        *state = (struct state){.is_dynamic = flags & NOT_STATIC};
}

static void destroy(const void *lock, unsigned flags, uintptr_t caller) {
    struct state *state = state_of(lock);
    bool may_be_static =
        flags & LINKER_INITIALISED ||
        (state && (state->is_static || (flags & NOT_STATIC && !state->is_dynamic)));
    if (state && state->writer && !may_be_static)
        fail("destroys", "is held", caller);
    if (rb_self && flags & NOT_STATIC && !may_be_static) {
        rb_order_reset(writers_of(lock));
        rb_order_reset(readers_of(lock));
    }
}

DEFINE(void, __tsan_mutex_create, void *lock, unsigned flags) {
    create(lock, flags);
}

DEFINE(void, __tsan_mutex_destroy, void *lock, unsigned flags) {
    destroy(lock, flags, RB_CALLER_ADDRESS);
}

DEFINE(void, __tsan_mutex_pre_lock, void) {
    rb_ignore(RB_ACCESSES | RB_SYNC, RB_CALLER_ADDRESS);
}

DEFINE(void, __tsan_mutex_post_lock, void *lock, unsigned flags, uint32_t depth) {
    rb_heed(RB_ACCESSES | RB_SYNC);
    if (!(flags & TRY_FAILED))
        locked(lock, !(flags & READ_LOCK), flags & RECURSIVE_LOCK ? depth : 1, RB_CALLER_ADDRESS);
}

DEFINE(uint32_t, __tsan_mutex_pre_unlock, void *lock, unsigned flags) {
    uint32_t depth =
        unlocking(lock, !(flags & READ_LOCK), flags & RECURSIVE_UNLOCK, RB_CALLER_ADDRESS);
    rb_ignore(RB_ACCESSES | RB_SYNC, RB_CALLER_ADDRESS);
    return depth;
}

DEFINE(void, __tsan_mutex_post_unlock, void) {
    rb_heed(RB_ACCESSES | RB_SYNC);
}

BRACKET(__tsan_mutex_pre_signal, __tsan_mutex_post_signal, RB_ACCESSES | RB_SYNC)
BRACKET(__tsan_mutex_post_divert, __tsan_mutex_pre_divert, RB_ACCESSES | RB_SYNC)

ANNOTATION(AnnotateRWLockCreate, void *lock) {
    create(lock, 0);
}

ANNOTATION(AnnotateRWLockCreateStatic, void *lock) {
    create(lock, LINKER_INITIALISED);
}

ANNOTATION(AnnotateRWLockDestroy, void *lock) {
    destroy(lock, 0, RB_CALLER_ADDRESS);
}

ANNOTATION(AnnotateRWLockAcquired, void *lock, long writes) {
    locked(lock, writes, 1, RB_CALLER_ADDRESS);
}

ANNOTATION(AnnotateRWLockReleased, void *lock, long writes) {
    unlocking(lock, writes, false, RB_CALLER_ADDRESS);
}
