// expect: misuse use-after-free
// allow: data-race
// A timeout makes main give up on its helper, and destroy or free what that one still waits on.
#define _GNU_SOURCE
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static sem_t go;
static atomic_int *word;
static atomic_int stage;

static void *help(void *unused) {
    sem_wait(&go); // cause
    stage = 1;
    while (!*word)                                                      // cause
        syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, 0, NULL, NULL, 0); // cause
    return unused;
}

int main(void) {
    pthread_t helper;
    word = calloc(1, sizeof *word);
    sem_init(&go, 0, 0);
    pthread_create(&helper, NULL, help, NULL);
    sem_post(&go);
    usleep(1000);
#ifdef FIXED
    *word = 1;
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    pthread_join(helper, NULL);
#endif
    sem_destroy(&go); // cause
    if (stage == 1)
        free(word); // cause
    return usleep(1000);
}
