/* C11's threads.h, which glibc builds on its pthreads without calling their symbols. */
#include "scheduler/intercept/process/life.h"
#include "scheduler/intercept/sync/sync.h"
#include "scheduler/intercept/sync/time.h"
#include "scheduler/step/sleepers.h"

#include <threads.h>

#define MUTEX(mutex) ((pthread_mutex_t *)(mutex))
#define COND(cond) ((pthread_cond_t *)(cond))

static int outcome(int error) {
    switch (error) {
    case 0:
        return thrd_success;
    case ENOMEM:
        return thrd_nomem;
    case ETIMEDOUT:
        return thrd_timedout;
    case EBUSY:
        return thrd_busy;
    default:
        return thrd_error;
    }
}

/* These go to our pthread functions where no thread is controlled, since those also serve a
 * library's constructor. So do the locks, which ThreadSanitizer would not see otherwise. */
RB_INTERCEPTOR int thrd_create(thrd_t *thread, thrd_start_t start, void *argument) {
    /* An int comes back in the low half of a pointer's register. */
    void *(*routine)(void *) = (void *(*)(void *))(void (*)(void))start;
    return outcome(rb_self ? rb_create(rb_self, thread, NULL, routine, argument, RB_CALLER)
                           : pthread_create(thread, NULL, routine, argument));
}

RB_INTERCEPTOR int thrd_join(thrd_t thread, int *result) {
    void *value = NULL;
    int error = rb_self ? rb_join(rb_self, thread, &value, RB_FOREVER, RB_CALLER)
                        : pthread_join(thread, &value);
    if (result && !error)
        *result = (int)(uintptr_t)value;
    return outcome(error);
}

RB_INTERCEPTOR int thrd_detach(thrd_t thread) {
    return outcome(rb_self ? rb_detach(rb_self, thread, RB_CALLER) : pthread_detach(thread));
}

RB_INTERCEPTOR void thrd_exit(int result) {
    pthread_exit((void *)(uintptr_t)result);
}

RB_INTERCEPTOR int tss_create(tss_t *key, tss_dtor_t destructor) {
    return outcome(pthread_key_create(key, destructor));
}

RB_INTERCEPTOR void tss_delete(tss_t key) {
    pthread_key_delete(key);
}

RB_INTERCEPTOR int thrd_sleep(const struct timespec *duration, struct timespec *left) {
    if (!rb_self || !rb_is_valid_timeout(duration))
        return RB_REAL(thrd_sleep)(duration, left);
    return rb_sleep_until(rb_self, rb_after_timeout(duration), left, RB_CALLER) ? -1 : 0;
}

RB_INTERCEPTOR void thrd_yield(void) {
    if (rb_self)
        rb_step(rb_self, RB_OP_YIELD, 0, RB_CALLER);
    else
        RB_REAL(thrd_yield)();
}

RB_INTERCEPTOR void call_once(once_flag *flag, void (*function)(void)) {
    if (rb_self)
        rb_once(rb_self, (pthread_once_t *)flag, function, RB_CALLER);
    else
        pthread_once((pthread_once_t *)flag, function);
}

RB_INTERCEPTOR int mtx_init(mtx_t *mutex, int type) {
    if (rb_self)
        rb_sync_init(rb_self, mutex, sizeof *mutex, RB_CALLER);
    return RB_REAL(mtx_init)(mutex, type);
}

RB_INTERCEPTOR void mtx_destroy(mtx_t *mutex) {
    if (rb_self)
        rb_mutex_destroy(rb_self, MUTEX(mutex), RB_CALLER);
    else
        pthread_mutex_destroy(MUTEX(mutex));
}

RB_INTERCEPTOR int mtx_lock(mtx_t *mutex) {
    return rb_self ? outcome(rb_mutex_lock(rb_self, MUTEX(mutex), RB_FOREVER, RB_CALLER))
                   : outcome(pthread_mutex_lock(MUTEX(mutex)));
}

RB_INTERCEPTOR int mtx_trylock(mtx_t *mutex) {
    return rb_self ? outcome(rb_mutex_try_lock(rb_self, MUTEX(mutex), RB_CALLER))
                   : outcome(pthread_mutex_trylock(MUTEX(mutex)));
}

RB_INTERCEPTOR int mtx_timedlock(mtx_t *mutex, const struct timespec *until) {
    if (!rb_self)
        return outcome(pthread_mutex_timedlock(MUTEX(mutex), until));
    return outcome(rb_mutex_lock_until(rb_self, MUTEX(mutex), CLOCK_REALTIME, until, RB_CALLER));
}

RB_INTERCEPTOR int mtx_unlock(mtx_t *mutex) {
    return rb_self ? outcome(rb_mutex_unlock(rb_self, MUTEX(mutex), RB_CALLER))
                   : outcome(pthread_mutex_unlock(MUTEX(mutex)));
}

RB_INTERCEPTOR int cnd_init(cnd_t *cond) {
    if (rb_self)
        rb_sync_init(rb_self, cond, sizeof *cond, RB_CALLER);
    return RB_REAL(cnd_init)(cond);
}

RB_INTERCEPTOR void cnd_destroy(cnd_t *cond) {
    if (rb_self)
        rb_cond_destroy(rb_self, COND(cond), RB_CALLER);
    else
        RB_REAL(cnd_destroy)(cond);
}

RB_INTERCEPTOR int cnd_wait(cnd_t *cond, mtx_t *mutex) {
    if (rb_self)
        return outcome(rb_cond_wait(rb_self, COND(cond), MUTEX(mutex), RB_FOREVER, RB_CALLER));
    rb_refuse_hidden_wait("cnd_wait", RB_CALLER_ADDRESS);
    return outcome(pthread_cond_wait(COND(cond), MUTEX(mutex)));
}

RB_INTERCEPTOR int cnd_timedwait(cnd_t *cond, mtx_t *mutex, const struct timespec *until) {
    if (!rb_self)
        return outcome(pthread_cond_timedwait(COND(cond), MUTEX(mutex), until));
    if (!rb_is_valid_time(until))
        return thrd_error;
    uint64_t deadline = rb_deadline_at(CLOCK_REALTIME, until);
    return outcome(rb_cond_wait(rb_self, COND(cond), MUTEX(mutex), deadline, RB_CALLER));
}

RB_INTERCEPTOR int cnd_signal(cnd_t *cond) {
    return rb_self ? outcome(rb_cond_wake(rb_self, COND(cond), 1, RB_CALLER))
                   : RB_REAL(cnd_signal)(cond);
}

RB_INTERCEPTOR int cnd_broadcast(cnd_t *cond) {
    return rb_self ? outcome(rb_cond_wake(rb_self, COND(cond), RB_ALL, RB_CALLER))
                   : RB_REAL(cnd_broadcast)(cond);
}
