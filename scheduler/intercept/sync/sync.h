/* The controlled forms of the basic primitives, for the interceptors that are built on them. Each
 * returns 0 or an error number, and takes a deadline in virtual time. */
#ifndef RB_INTERCEPT_SYNC_SYNC_H
#define RB_INTERCEPT_SYNC_SYNC_H

#include "scheduler/intercept/intercept.h"

int rb_mutex_lock(struct rb_thread *self, pthread_mutex_t *mutex, uint64_t deadline, rb_site site);
int rb_mutex_try_lock(struct rb_thread *self, pthread_mutex_t *mutex, rb_site site);
int rb_mutex_unlock(struct rb_thread *self, pthread_mutex_t *mutex, rb_site site);
int rb_mutex_destroy(struct rb_thread *self, pthread_mutex_t *mutex, rb_site site);
int rb_mutex_lock_until(struct rb_thread *self, pthread_mutex_t *mutex, clockid_t clock,
                        const struct timespec *until, rb_site site);
bool rb_is_held_by_another(const struct rb_thread *self, const pthread_mutex_t *mutex);

/* Call it just before the C library takes the stream's lock for the code at `caller`. */
void rb_await_stream(const FILE *stream, uintptr_t caller);

int rb_cond_wait(struct rb_thread *self, pthread_cond_t *cond, pthread_mutex_t *mutex,
                 uint64_t deadline, rb_site site);
/* `most` is 1 or RB_ALL. */
int rb_cond_wake(struct rb_thread *self, pthread_cond_t *cond, uint32_t most, rb_site site);
int rb_cond_destroy(struct rb_thread *self, pthread_cond_t *cond, rb_site site);

int rb_once(struct rb_thread *self, pthread_once_t *once, void (*function)(void), rb_site site);

/* The events that begin and end the life of a synchronisation object; both write it. Destroying
 * one on which a thread waits is a misuse. */
void rb_sync_rewrite(struct rb_thread *self, void *object, size_t size, const char *verb,
                     rb_site site);
#define rb_sync_init(self, object, size, site)                                                     \
    rb_sync_rewrite(self, object, size, "initialises", site)
#define rb_sync_destroy(self, object, size, site)                                                  \
    rb_sync_rewrite(self, object, size, "destroys", site)

/* `node` is a word of the lock's own that starts as 0, so that it is told from earlier locks at its
 * address; or NULL to leave it out of the order of locks. */
void rb_note_locked(struct rb_thread *self, const void *lock, uint32_t *node);
/* lock_order.c: the running event has waited for `taken` while it held other locks. */
void rb_note_lock_order(struct rb_thread *self, const struct rb_held *taken);
/* Returns false if the thread is known not to hold the lock. */
bool rb_note_unlocked(struct rb_thread *self, const void *lock);

/* For a call that would block for good where no thread is controlled. Under a schedule nothing
 * could end that wait, so the program is refused; in a native run this returns. */
void rb_refuse_hidden_wait(const char *function, uintptr_t caller);

/* cancel.c: a cancellation point. It returns unless the thread has been cancelled. */
void rb_test_cancel(struct rb_thread *self);

/* Why a wait that is a cancellation point has ended early, unless it was for that. */
static inline int rb_wait_error(struct rb_thread *self) {
    rb_test_cancel(self);
    return self->wait.interrupted ? EINTR : ETIMEDOUT;
}

/* What reaches a thread through another process is ordered after all that this process has sent to
 * any: there is no detector in between to tell. */
static inline void rb_release_to_others(struct rb_thread *self) {
    if (rb_unlikely(rb_family.count))
        rb_release(self, rb_side_object(RB_SIDE_OTHER_PROCESSES, 0));
}

static inline void rb_acquire_from_others(struct rb_thread *self) {
    if (rb_unlikely(rb_family.count))
        rb_acquire(self, rb_side_object(RB_SIDE_OTHER_PROCESSES, 0));
}

rb_handler rb_futex;

#endif
