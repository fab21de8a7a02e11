// expect:
// Correct: every way to start and end a thread, with its own storage, keys and rounding mode.
// flags: -lm
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

static _Thread_local int fresh = 7;
static pthread_key_t key;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static int made_once;
static atomic_int destroyed, cleaned;

static void destroy(void *value) {
    assert(fresh == 8);
    free(value);
    destroyed++;
}

static void make_key(void) {
    pthread_key_create(&key, destroy);
    made_once++;
}

static void clean(void *unused) {
    cleaned++;
}

static void *live(void *argument) {
    volatile char scratch[64] = {0};
    pthread_once(&once, make_key);
    assert(made_once == 1 && fresh++ == 7 && !pthread_getspecific(key));
    assert(toupper('a' + scratch[3]) == 'A' && fegetround() == FE_TONEAREST);
    fesetround(FE_UPWARD);
    pthread_setspecific(key, malloc(1));
    pthread_cleanup_push(clean, NULL);
    if (argument)
        pthread_exit(argument);
    pthread_cleanup_pop(1);
    return NULL;
}

static void check_at_exit(void) {
    assert(destroyed == 6 && cleaned == 6);
}

static void try_mutex_types(void) {
    pthread_mutexattr_t attributes;
    pthread_mutex_t mutex;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&mutex, &attributes);
    assert(pthread_mutex_unlock(&mutex) == EPERM && pthread_mutex_lock(&mutex) == 0);
    assert(pthread_mutex_lock(&mutex) == EDEADLK && pthread_mutex_trylock(&mutex) == EBUSY);
    pthread_mutex_unlock(&mutex);
    pthread_mutex_destroy(&mutex);

    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&mutex, &attributes);
    assert(pthread_mutex_lock(&mutex) == 0 && pthread_mutex_trylock(&mutex) == 0);
    assert(pthread_mutex_unlock(&mutex) == 0 && pthread_mutex_unlock(&mutex) == 0);
    assert(pthread_mutex_unlock(&mutex) == EPERM);
}

int main(void) {
    atexit(check_at_exit);
    try_mutex_types();
    pthread_attr_t detached;
    pthread_attr_init(&detached);
    pthread_attr_setdetachstate(&detached, PTHREAD_CREATE_DETACHED);
    for (intptr_t i = 0; i < 2; i++) {
        pthread_t thread;
        void *result;
        pthread_create(&thread, &detached, live, (void *)i);
        pthread_create(&thread, NULL, live, (void *)i);
        pthread_detach(thread);
        pthread_create(&thread, NULL, live, (void *)i);
        pthread_join(thread, &result);
        assert(result == (void *)i && fegetround() == FE_TONEAREST);
    }
    pthread_exit(NULL);
}
