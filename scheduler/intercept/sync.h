/* The controlled forms of the basic primitives, for the interceptors that are built on them. Each
 * returns 0 or an error number, and takes a deadline in virtual time. */
#ifndef RB_INTERCEPT_SYNC_H
#define RB_INTERCEPT_SYNC_H

#include "scheduler/arch/sync_layout.h"
#include "scheduler/intercept/intercept.h"

#include <time.h>

int rb_create(struct rb_thread *self, pthread_t *handle, const pthread_attr_t *attributes,
              void *(*routine)(void *), void *argument, rb_site site);
int rb_join(struct rb_thread *self, pthread_t handle, void **result, uint64_t deadline,
            rb_site site);
int rb_detach(struct rb_thread *self, pthread_t handle, rb_site site);

int rb_mutex_lock(struct rb_thread *self, pthread_mutex_t *mutex, uint64_t deadline, rb_site site);
int rb_mutex_try_lock(struct rb_thread *self, pthread_mutex_t *mutex, rb_site site);
int rb_mutex_unlock(struct rb_thread *self, pthread_mutex_t *mutex, rb_site site);
int rb_mutex_destroy(struct rb_thread *self, pthread_mutex_t *mutex, rb_site site);
bool rb_holds_mutex(const struct rb_thread *self, const pthread_mutex_t *mutex);

int rb_cond_wait(struct rb_thread *self, pthread_cond_t *cond, pthread_mutex_t *mutex,
                 uint64_t deadline, rb_site site);
/* `most` is 1 or RB_ALL. */
int rb_cond_wake(struct rb_thread *self, pthread_cond_t *cond, uint32_t most, rb_site site);
int rb_cond_destroy(struct rb_thread *self, pthread_cond_t *cond, rb_site site);

int rb_once(struct rb_thread *self, pthread_once_t *once, void (*function)(void), rb_site site);

/* The events that begin and end the life of a synchronisation object; both write it. Destroying
 * one on which a thread waits is a misuse. */
void rb_sync_init(struct rb_thread *self, void *object, size_t size, rb_site site);
void rb_sync_destroy(struct rb_thread *self, void *object, size_t size, rb_site site);

/* For a call that would block for good where no thread is controlled. Under a schedule nothing
 * could end that wait, so the program is refused; in a native run this returns. */
void rb_refuse_hidden_wait(const char *function, uintptr_t caller);

void rb_sleep_until(struct rb_thread *self, uint64_t deadline, rb_site site);
/* As clock_nanosleep. */
int rb_sleep_by_clock(struct rb_thread *self, clockid_t clock, int flags,
                      const struct timespec *time, rb_site site);

/* What `clock` reads at a virtual time, and the virtual time at which it reads `moment`. */
struct timespec rb_clock_reading(clockid_t clock, uint64_t time);
uint64_t rb_deadline_at(clockid_t clock, const struct timespec *moment);
/* A negative duration is 0, and one too long to count is RB_FOREVER. */
uint64_t rb_nanoseconds(const struct timespec *duration);

static inline bool rb_is_valid_time(const struct timespec *time) {
    return time->tv_nsec >= 0 && time->tv_nsec < 1000000000;
}

#endif
