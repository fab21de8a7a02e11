// Each futex operation has the kernel's result. A wake orders the woken thread, and may follow the
// free of its word, as may a wait that has been moved to another.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static atomic_int gate, other_gate, *first_gate;

static long futex(atomic_int *word, int op, int value, long second, atomic_int *other, int last) {
    return syscall(SYS_futex, word, op | FUTEX_PRIVATE_FLAG, value, second, other, last);
}

static void *wait_for_bit(void *bit) {
    while (!gate)
        futex(&gate, FUTEX_WAIT_BITSET, 0, 0, NULL, (int)(long)bit);
    return NULL;
}

static void *wait_to_be_moved(void *word) {
    while (!other_gate)
        futex(word, FUTEX_WAIT, 0, 0, NULL, 0);
    return NULL;
}

/* No thread is held up for this long, so all that can wait are waiting by then. */
static void let_others_settle(void) {
    syscall(SYS_nanosleep, &(struct timespec){.tv_sec = 2}, NULL);
}

static void check_timeouts(void) {
    struct timespec start, now, second = {.tv_sec = 1};
    syscall(SYS_clock_gettime, CLOCK_REALTIME, &start);
    assert(futex(&gate, FUTEX_WAIT, 1, 0, NULL, 0) == -1 && errno == EAGAIN);
    while (futex(&gate, FUTEX_WAIT, 0, (long)&second, NULL, 0) == 0) {
    }
    assert(errno == ETIMEDOUT);
    start.tv_sec += 2;
    while (!futex(&gate, FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME, 0, (long)&start, NULL, -1)) {
    }
    clock_gettime(CLOCK_REALTIME, &now);
    assert(errno == ETIMEDOUT && now.tv_sec >= start.tv_sec && now.tv_sec <= start.tv_sec + 1);
}

int main(void) {
    pthread_t a, b;
    check_timeouts();

    pthread_create(&a, NULL, wait_for_bit, (void *)1);
    pthread_create(&b, NULL, wait_for_bit, (void *)2);
    let_others_settle();
    gate = 1;
    assert(futex(&gate, FUTEX_WAKE_BITSET, INT_MAX, 0, NULL, 4) == 0);
    assert(futex(&gate, FUTEX_WAKE_BITSET, INT_MAX, 0, NULL, 2) == 1);
    pthread_join(b, NULL);
    assert(futex(&gate, FUTEX_WAKE, INT_MAX, 0, NULL, 0) == 1);
    pthread_join(a, NULL);

    first_gate = calloc(1, sizeof *first_gate);
    pthread_create(&a, NULL, wait_to_be_moved, first_gate);
    let_others_settle();
    assert(futex(first_gate, FUTEX_CMP_REQUEUE, 0, 1, &other_gate, 9) == -1 && errno == EAGAIN);
    assert(futex(first_gate, FUTEX_CMP_REQUEUE, 0, 1, &other_gate, 0) == 1);
    long freed = (long)first_gate;
    free(first_gate);
    assert(syscall(SYS_futex, freed, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0) == 0);
    int add_five_if_zero = FUTEX_OP(FUTEX_OP_ADD, 5, FUTEX_OP_CMP_EQ, 0);
    assert(futex(&gate, FUTEX_WAKE_OP, 1, 1, &other_gate, add_five_if_zero) == 1);
    assert(other_gate == 5);
    return pthread_join(a, NULL);
}
