// expect:
// Correct: loops that wait for another thread in every way, beside a watchdog that must not fire.
#include <racebench/racebench.h>

#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

enum way { LOAD, YIELD, SLEEP, LOCK, WORK, TRY, COUNT, CLOCK, RETRY, WAYS };

static enum way way;
static atomic_int flag, rounds, claims;
static int locked_flag, work;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int poll_under_lock(void) {
    pthread_mutex_lock(&lock);
    int set = locked_flag;
    if (way == WORK)
        work++;
    pthread_mutex_unlock(&lock);
    return set;
}

/* Two threads can keep a third, and each other, out for as long as their steps alternate. */
static void claim_and_release(void) {
    while (claims++ != 0)
        claims--;
    claims--;
}

static void *await(void *unused) {
    if (way == RETRY)
        claim_and_release();
    time_t start = way == CLOCK ? time(NULL) : 0;
    while (way == LOCK || way == WORK ? !poll_under_lock() : !flag) {
        if (way == YIELD)
            sched_yield();
        if (way == SLEEP)
            usleep(100);
        if (way == TRY && pthread_mutex_trylock(&lock) == 0)
            pthread_mutex_unlock(&lock);
        if (way == COUNT)
            rounds++;
        if (way == CLOCK)
            assert(time(NULL) - start < 30);
    }
    return unused;
}

static void *watch(void *unused) {
    sleep(30);
    abort();
}

int main(void) {
    way = rb_random(WAYS);
    pthread_t a, b, watchdog;
    pthread_create(&watchdog, NULL, watch, NULL);
    pthread_create(&a, NULL, await, NULL);
    pthread_create(&b, NULL, await, NULL);
    if (way == RETRY)
        claim_and_release();
    if (rb_random(2))
        usleep(1000);
    pthread_mutex_lock(&lock);
    locked_flag = 1;
    pthread_mutex_unlock(&lock);
    flag = 1;
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return 0;
}
