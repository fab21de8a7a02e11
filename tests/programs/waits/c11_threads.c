// All of threads.h, with the results that it promises.
#include <assert.h>
#include <stdatomic.h>
#include <threads.h>
#include <time.h>

static mtx_t lock;
static cnd_t changed;
static tss_t key;
static once_flag once = ONCE_FLAG_INIT;
static int arrived, setting;
static atomic_int destroyed;

static void set_up(void) {
    setting++;
}

static void destroy(void *value) {
    destroyed += value == &key;
}

static int arrive(void *exits) {
    call_once(&once, set_up);
    assert(setting == 1);
    tss_set(key, &key);
    thrd_yield();
    assert(tss_get(key) == &key);
    mtx_lock(&lock);
    assert(mtx_trylock(&lock) == thrd_success);
    arrived++;
    mtx_unlock(&lock);
    (exits ? cnd_signal : cnd_broadcast)(&changed);
    mtx_unlock(&lock);
    if (exits)
        thrd_exit(-7);
    return -3;
}

static int be_refused(void *until) {
    assert(mtx_trylock(&lock) == thrd_busy);
    return mtx_timedlock(&lock, until);
}

int main(void) {
    thrd_t a, b;
    int result;
    struct timespec until, now;
    mtx_init(&lock, mtx_timed | mtx_recursive);
    cnd_init(&changed);
    tss_create(&key, destroy);
    thrd_create(&a, arrive, NULL);
    thrd_create(&b, arrive, &b);
    mtx_lock(&lock);
    while (arrived < 2)
        cnd_wait(&changed, &lock);
    assert(thrd_join(a, &result) == thrd_success && result == -3);
    assert(thrd_join(b, &result) == thrd_success && result == -7);
    assert(destroyed == 2);

    timespec_get(&until, TIME_UTC);
    until.tv_sec++;
    thrd_create(&a, be_refused, &until);
    thrd_join(a, &result);
    assert(result == thrd_timedout);
    while (cnd_timedwait(&changed, &lock, &until) != thrd_timedout) {
    }
    mtx_unlock(&lock);
    thrd_sleep(&(struct timespec){.tv_sec = 1}, NULL);
    timespec_get(&now, TIME_UTC);
    assert(now.tv_sec > until.tv_sec);

    tss_delete(key);
    cnd_destroy(&changed);
    mtx_destroy(&lock);
    return 0;
}
