// Each line is an error that glibc on Linux gives. Those that differ are printed.
#define _GNU_SOURCE
#include "../both.h"

#include <errno.h>
#include <malloc.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

static int differs;
#define CHECK(x) (errno = 0, (x) || (printf("differs: %s\n", #x), differs = 1))

int main(void) {
    run_both(idle, idle);
    struct timespec now = {0}, past = {0}, negative = {-1, 0};
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
    pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    char name[16];
    unsigned long one = 1;
    CHECK(clock_gettime(12345, &now) == -1 && errno == EINVAL);
    CHECK(clock_nanosleep(CLOCK_MONOTONIC, 0, &negative, 0) == EINVAL);
    CHECK(clock_nanosleep(CLOCK_THREAD_CPUTIME_ID, 0, &past, 0) == EINVAL);
    pthread_mutex_lock(&mutex);
    CHECK(pthread_cond_clockwait(&cond, &mutex, CLOCK_BOOTTIME, &past) == EINVAL);
    CHECK(pthread_mutex_clocklock(&mutex, CLOCK_MONOTONIC_RAW, &past) == EINVAL);
    CHECK(pthread_mutex_consistent(&mutex) == EINVAL);
    pthread_mutex_unlock(&mutex);
    CHECK(pthread_rwlock_clockrdlock(&rwlock, CLOCK_BOOTTIME, &past) == EINVAL);
    CHECK(sem_clockwait(&semaphore, CLOCK_BOOTTIME, &past) == -1 && errno == EINVAL);
    CHECK(pthread_getname_np(pthread_self(), name, 8) == ERANGE);
    CHECK(timerfd_create(CLOCK_MONOTONIC_RAW, 0) == -1 && errno == EINVAL);
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    CHECK(write(timer, &one, 8) == -1 && errno == EINVAL);
    CHECK(timerfd_settime(timer, 0, &(struct itimerspec){.it_value = {-1, 5}}, 0) == -1 &&
          errno == EINVAL);
    CHECK(timerfd_settime(999, 0, &(struct itimerspec){0}, 0) == -1 && errno == EBADF);
    CHECK(sigaction(32, &(struct sigaction){0}, 0) == -1 && errno == EINVAL);
    CHECK(signal(SIGUSR2, SIG_ERR) == SIG_ERR);
    CHECK(sigaltstack(&(stack_t){.ss_sp = name, .ss_size = 1}, 0) == -1 && errno == ENOMEM);
    void *(*volatile resize)(void *, size_t) = realloc, *(*volatile allocate)(size_t) = malloc;
    void *(*volatile zeroed)(size_t, size_t) = calloc,
                                     *(*volatile aligned)(size_t, size_t) = memalign;
    CHECK(resize(allocate(10), 0) == 0);
    CHECK(allocate(0) != 0);
    CHECK(allocate(-1) == 0 && errno == ENOMEM);
    CHECK(zeroed(1UL << 40, 1UL << 40) == 0 && errno == ENOMEM);
    CHECK(resize(allocate(10), -9) == 0 && errno == ENOMEM);
    CHECK(aligned(-1, 1) == 0);
    CHECK((long)aligned(1 << 21, 1) % (1 << 21) == 0);
    CHECK(malloc_usable_size(0) == 0);
    CHECK((free(pvalloc(1)), 1));
    return differs;
}
