// Read-write locks, spinlocks, barriers and semaphores answer as glibc's do, and order what they
// guard.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 3, ROUNDS = 3 };

static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_spinlock_t tally_lock;
static pthread_barrier_t step, *last_step;
static sem_t done;
static int table, tally, slots[THREADS], results[THREADS];
static atomic_int leaders;

static struct timespec in_a_second(clockid_t clock) {
    struct timespec at;
    clock_gettime(clock, &at);
    at.tv_sec++;
    return at;
}

static void *work(void *argument) {
    long me = (long)argument;
    for (int round = 1; round <= ROUNDS; round++) {
        slots[me] = round;
        leaders += pthread_barrier_wait(&step) != 0;
        assert(slots[(me + 1) % THREADS] == round);
        pthread_barrier_wait(&step);
    }
    if (pthread_rwlock_trywrlock(&table_lock) != 0)
        pthread_rwlock_wrlock(&table_lock);
    table++;
    pthread_rwlock_unlock(&table_lock);
    pthread_rwlock_rdlock(&table_lock);
    results[me] = table;
    pthread_rwlock_unlock(&table_lock);

    if (pthread_spin_trylock(&tally_lock) != 0)
        pthread_spin_lock(&tally_lock);
    tally++;
    pthread_spin_unlock(&tally_lock);

    if (pthread_barrier_wait(last_step) != 0) {
        pthread_barrier_destroy(last_step);
        free(last_step);
    }
    sem_post(&done);
    return NULL;
}

static void *meet_a_reader(void *unused) {
    struct timespec until = in_a_second(CLOCK_MONOTONIC);
    assert(pthread_rwlock_trywrlock(&table_lock) == EBUSY);
    assert(pthread_rwlock_clockwrlock(&table_lock, CLOCK_MONOTONIC, &until) == ETIMEDOUT);
    assert(pthread_rwlock_timedrdlock(&table_lock, &until) == 0);
    pthread_rwlock_unlock(&table_lock);
    return unused;
}

static void check_refusals(void) {
    pthread_t other;
    pthread_rwlock_wrlock(&table_lock);
    assert(pthread_rwlock_rdlock(&table_lock) == EDEADLK);
    assert(pthread_rwlock_tryrdlock(&table_lock) == EBUSY);
    pthread_rwlock_unlock(&table_lock);
    pthread_rwlock_rdlock(&table_lock);
    pthread_create(&other, NULL, meet_a_reader, NULL);
    pthread_join(other, NULL);
    pthread_rwlock_unlock(&table_lock);

    int value;
    struct timespec until = in_a_second(CLOCK_REALTIME);
    assert(sem_trywait(&done) == -1 && errno == EAGAIN);
    assert(sem_timedwait(&done, &until) == -1 && errno == ETIMEDOUT);
    assert(time(NULL) >= until.tv_sec - 1);
    sem_post(&done);
    assert(sem_getvalue(&done, &value) == 0 && value == 1);
    assert(sem_clockwait(&done, CLOCK_REALTIME, &until) == 0);
}

int main(void) {
    last_step = malloc(sizeof *last_step);
    pthread_barrier_init(&step, NULL, THREADS);
    pthread_barrier_init(last_step, NULL, THREADS);
    pthread_spin_init(&tally_lock, PTHREAD_PROCESS_PRIVATE);
    sem_init(&done, 0, 0);
    check_refusals();
    for (long i = 0; i < THREADS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, (void *)i);
        pthread_detach(thread);
    }
    for (int i = 0; i < THREADS; i++)
        sem_wait(&done);
    assert(table == THREADS && tally == THREADS && leaders == ROUNDS);
    assert(results[0] && results[1] && results[2]);
    sem_destroy(&done);
    pthread_spin_destroy(&tally_lock);
    return pthread_rwlock_destroy(&table_lock);
}
