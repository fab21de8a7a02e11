#include "scheduler/arch/sync_layout.h"

#include "scheduler/base/channel.h"
#include "scheduler/base/real.h"

#include <gnu/libc-version.h>
#include <semaphore.h>

static struct {
    size_t offset;
    uint8_t bits;
} cond_marks[2];

bool rb_cond_is(const pthread_cond_t *cond, enum rb_cond_mark mark) {
    return ((const uint8_t *)cond)[cond_marks[mark].offset] & cond_marks[mark].bits;
}

void rb_mark_cond(pthread_cond_t *cond, enum rb_cond_mark mark) {
    ((uint8_t *)cond)[cond_marks[mark].offset] |= cond_marks[mark].bits;
}

/* The mark must be all that tells `cond` from a static initialiser's zeros. */
static bool learn_mark(const pthread_cond_t *cond, enum rb_cond_mark mark) {
    size_t count = 0;
    for (size_t offset = 0; offset < sizeof(pthread_cond_t); offset++) {
        if (((const uint8_t *)cond)[offset]) {
            cond_marks[mark].offset = offset;
            cond_marks[mark].bits = ((const uint8_t *)cond)[offset];
            count++;
        }
    }
    return count == 1;
}

static bool cond_fits(void) {
    pthread_cond_t monotonic, destroyed = PTHREAD_COND_INITIALIZER;
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    RB_REAL(pthread_cond_init)(&monotonic, &attributes);
    RB_REAL(pthread_cond_destroy)(&destroyed);
    return learn_mark(&monotonic, RB_COND_MONOTONIC) && learn_mark(&destroyed, RB_COND_DESTROYED) &&
           !rb_cond_is(&monotonic, RB_COND_DESTROYED);
}

static bool mutex_fits(void) {
    pthread_mutex_t real;
    const struct rb_mutex *mutex = (const struct rb_mutex *)&real;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    RB_REAL(pthread_mutex_init)(&real, &attributes);
    RB_REAL(pthread_mutex_lock)(&real);
    bool fits = mutex->really_locked && !mutex->owner &&
                !(mutex->depth | mutex->node | mutex->health) &&
                (mutex->kind & (RB_MUTEX_TYPE_MASK | RB_MUTEX_ROBUST)) == PTHREAD_MUTEX_ERRORCHECK;
    RB_REAL(pthread_mutex_unlock)(&real);
    RB_REAL(pthread_mutex_destroy)(&real);
    fits &= !mutex->really_locked && mutex->kind == RB_MUTEX_DESTROYED;
    /* A kernel may have no robust mutexes, and then neither has the program. */
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    return fits &&
           (RB_REAL(pthread_mutex_init)(&real, &attributes) || mutex->kind & RB_MUTEX_ROBUST);
}

static bool rwlock_fits(void) {
    pthread_rwlock_t real = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    const struct rb_rwlock *lock = (const struct rb_rwlock *)&real;
    bool fits = lock->kind == PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP;
    for (int writes = 0; writes < 2; writes++) {
        (writes ? RB_REAL(pthread_rwlock_wrlock) : RB_REAL(pthread_rwlock_rdlock))(&real);
        fits &= lock->really_held > 1 && !(lock->writer | lock->readers | lock->queued_writers |
                                           lock->destroyed | lock->node);
        RB_REAL(pthread_rwlock_unlock)(&real);
    }
    return fits && lock->really_held <= 1;
}

static bool barrier_fits(void) {
    pthread_barrier_t real;
    const struct rb_barrier *barrier = memset(&real, 1, sizeof real);
    RB_REAL(pthread_barrier_init)(&real, NULL, 3);
    return barrier->arrived == 0 && barrier->round == 0 && barrier->count == 3;
}

static bool semaphore_fits(void) {
    sem_t real;
    const struct rb_semaphore *semaphore = memset(&real, 1, sizeof real);
    RB_REAL(sem_init)(&real, 0, 3);
    return semaphore->value == 3 && semaphore->waiters == 0;
}

static bool spinlock_fits(void) {
    pthread_spinlock_t lock;
    RB_REAL(pthread_spin_init)(&lock, PTHREAD_PROCESS_PRIVATE);
    bool fits = lock == RB_SPINLOCK_FREE && RB_REAL(pthread_spin_trylock)(&lock) == 0 &&
                lock == RB_SPINLOCK_REALLY_LOCKED;
    RB_REAL(pthread_spin_unlock)(&lock);
    return fits;
}

struct rb_once_values rb_once_values;

static void look_at_once(void) {
    rb_once_values.in_progress = rb_once_values.done;
}

static bool once_fits(void) {
    RB_REAL(pthread_once)(&rb_once_values.done, look_at_once);
    return rb_once_values.in_progress && rb_once_values.done &&
           rb_once_values.in_progress != rb_once_values.done;
}

void rb_refuse_layout(const char *what) {
    rb_refuse("glibc %s lays out %s in a way that this racebench does not know; link the program "
              "with a newer racebench, or use --scheduler threads",
              gnu_get_libc_version(), what);
}

void rb_check_sync_layouts(void) {
    static const struct {
        const char *type;
        bool (*fits)(void);
    } checks[] = {
        {"pthread_cond_t", cond_fits},     {"pthread_mutex_t", mutex_fits},
        {"pthread_rwlock_t", rwlock_fits}, {"pthread_barrier_t", barrier_fits},
        {"sem_t", semaphore_fits},         {"pthread_spinlock_t", spinlock_fits},
        {"pthread_once_t", once_fits},
    };
    for (size_t i = 0; i < RB_COUNT(checks); i++)
        if (!checks[i].fits())
            rb_refuse_layout(checks[i].type);
}
