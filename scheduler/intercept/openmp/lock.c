#include "scheduler/intercept/openmp/lock.h"

#include "scheduler/intercept/openmp/entry.h"
#include "scheduler/intercept/openmp/team.h"
#include "scheduler/intercept/sync/sync.h"

/* Both fit the smaller of the two libraries' types. */
struct lock {
    uint16_t owner; /* a thread's number, plus 1 */
    uint16_t depth;
};

struct nestable_lock {
    struct lock lock;
    uint32_t task;
};

static bool is_free(const struct rb_thread *thread) {
    return !((const struct lock *)thread->address)->owner;
}

static struct rb_thread *owner_of(const struct lock *lock) {
    return rb_thread_numbered(lock->owner - 1U);
}

static struct rb_thread *holder(const struct rb_thread *thread) {
    return owner_of((const struct lock *)thread->address);
}

/* Programs do unset each other's simple locks, and both libraries allow it. So its holder is not
 * the one thread that can end that wait. */
static const struct rb_wait simple_wait = {"to set a lock", is_free, .awaited = NULL};
static const struct rb_wait nestable_wait = {"to set a lock", is_free, .awaited = holder};
static const struct rb_wait critical_wait = {"to enter a critical section", is_free,
                                             .awaited = holder};

static void take(struct lock *lock) {
    struct rb_thread *self = rb_self;
    *lock = (struct lock){(uint16_t)(rb_now.thread ? rb_number(rb_now.thread) + 1 : 1), 1};
    if (self) {
        rb_detect_use(self, sizeof *lock, "sets a lock of");
        rb_acquire(self, self->object);
        rb_note_locked(self, lock, NULL);
        rb_recheck(self->object);
    }
}

static void set(struct lock *lock, const struct rb_wait *wait, rb_site site) {
    struct rb_thread *self = rb_self;
    if (self) {
        rb_announce(self, RB_OP_LOCK, (uintptr_t)lock, site);
        /* Freed memory may look like a lock that is held for ever. */
        if (lock->owner)
            rb_check_usable(self, self->address, sizeof *lock, "sets a lock of");
        rb_point_when(self, wait, RB_FOREVER);
    } else if (lock->owner) {
        rb_refuse_hidden_wait("for a held OpenMP lock", rb_code_address(site));
    }
    take(lock);
}

static bool test(struct lock *lock, rb_site site) {
    struct rb_thread *self = rb_self;
    if (self)
        rb_step(self, RB_OP_TRY_LOCK, (uintptr_t)lock, site);
    bool was_free = !lock->owner;
    if (was_free)
        take(lock);
    else if (self)
        rb_event_failed(self);
    return was_free;
}

static void unset(struct lock *lock, rb_site site) {
    struct rb_thread *self = rb_self;
    if (self) {
        rb_step(self, RB_OP_UNLOCK, (uintptr_t)lock, site);
        rb_detect_use(self, sizeof *lock, "unsets a lock of");
        if (!lock->owner)
            rb_fail(RB_MISUSE, site, "unsets it", "%s unsets a lock that is not set",
                    rb_thread_name(self).text);
        if (owner_of(lock))
            rb_note_unlocked(owner_of(lock), lock);
    }
    *lock = (struct lock){0};
    if (self) {
        rb_release(self, self->object);
        rb_recheck(self->object);
    }
}

void rb_omp_enter_critical(void *name, rb_site site) {
    set(name, &critical_wait, site);
}

void rb_omp_leave_critical(void *name, rb_site site) {
    unset(name, site);
}

/* A hint, if there is one, changes nothing. */
RB_OPENMP(void, omp_init_lock, struct lock *lock) {
    if (rb_self)
        rb_sync_init(rb_self, lock, sizeof *lock, RB_CALLER);
    *lock = (struct lock){0};
}
RB_OPENMP_ALIASES(omp_init_lock, "omp_init_lock_with_hint omp_init_nest_lock "
                                 "omp_init_nest_lock_with_hint");

RB_OPENMP(void, omp_destroy_lock, struct lock *lock) {
    if (rb_self)
        rb_sync_destroy(rb_self, lock, sizeof *lock, RB_CALLER);
}
RB_OPENMP_ALIASES(omp_destroy_lock, "omp_destroy_nest_lock");

RB_OPENMP(void, omp_set_lock, struct lock *lock) {
    set(lock, &simple_wait, RB_CALLER);
}

RB_OPENMP(int, omp_test_lock, struct lock *lock) {
    return test(lock, RB_CALLER);
}

RB_OPENMP(void, omp_unset_lock, struct lock *lock) {
    unset(lock, RB_CALLER);
}

/* A nestable lock belongs to a task, not to the thread that runs it. */
static bool is_own(const struct nestable_lock *nestable) {
    return nestable->lock.owner && nestable->task == rb_omp_task()->id;
}

RB_OPENMP(void, omp_set_nest_lock, struct nestable_lock *nestable) {
    if (is_own(nestable))
        nestable->lock.depth++;
    else
        set(&nestable->lock, &nestable_wait, RB_CALLER);
    nestable->task = rb_omp_task()->id;
}

RB_OPENMP(int, omp_test_nest_lock, struct nestable_lock *nestable) {
    if (is_own(nestable))
        return ++nestable->lock.depth;
    if (!test(&nestable->lock, RB_CALLER))
        return 0;
    nestable->task = rb_omp_task()->id;
    return 1;
}

RB_OPENMP(void, omp_unset_nest_lock, struct nestable_lock *nestable) {
    if (nestable->lock.depth > 1)
        nestable->lock.depth--;
    else
        unset(&nestable->lock, RB_CALLER);
}
