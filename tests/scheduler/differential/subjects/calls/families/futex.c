/* The futex system call, but for the operations that racebench refuses. */
#include "tests/scheduler/differential/subjects/calls/calls.h"

#include <linux/futex.h>
#include <sys/syscall.h>

static uint32_t words[2];

static void begin(void) {
    words[0] = words[1] = 0;
}

static long futex(void *word, long operation, long value, const void *timeout, long last) {
    return syscall(SYS_futex, word, operation, value, timeout, &words[1], last);
}

/* A wait may end for no reason. */
static long wait_on(void *word, long operation, long value, const void *timeout, long bits) {
    long result = 0;
    while (result == 0)
        result = futex(word, operation, value, timeout, bits);
    return result;
}

static void change_and_wake(void) {
    __atomic_fetch_xor(&words[0], 1, __ATOMIC_SEQ_CST);
    futex(words, FUTEX_WAKE_PRIVATE, 1, NULL, 0);
}

static void be_woken(void) {
    uint32_t old = words[0];
    meanwhile(change_and_wake);
    while (__atomic_load_n(&words[0], __ATOMIC_SEQ_CST) == old)
        futex(words, FUTEX_WAIT_PRIVATE, old, NULL, 0);
    await_meanwhile();
    SHOW(words[0]);
}

static long some_operation(void) {
    long operation = PICK(FUTEX_OP_SET, FUTEX_OP_ADD, FUTEX_OP_OR, FUTEX_OP_ANDN, FUTEX_OP_XOR, 7);
    long operand = PICK(0, 1, 5, -1);
    if (operand >= 0)
        operation |= PICK(0, FUTEX_OP_OPARG_SHIFT);
    long comparison = PICK(FUTEX_OP_CMP_EQ, FUTEX_OP_CMP_LT, FUTEX_OP_CMP_GE, 9);
    return FUTEX_OP(operation, operand, comparison, 1);
}

static void step(void) {
    char *word = (char *)words + (below(8) ? 0 : PICK(1, 2));
    long flags = PICK(0, FUTEX_PRIVATE_FLAG) | (below(6) ? 0 : PICK(FUTEX_CLOCK_REALTIME));
    clockid_t clock = flags & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    long value = PICK(0, 1), bits = PICK(0, 1, FUTEX_BITSET_MATCH_ANY);
    switch (below(8)) {
    case 0:
        /* Kernels disagree on whether this one takes a clock. */
        flags &= ~FUTEX_CLOCK_REALTIME;
        CALL(wait_on(word, FUTEX_WAIT | flags, value, some_duration(), 0));
        break;
    case 1:
        CALL(wait_on(word, FUTEX_WAIT_BITSET | flags, value, some_deadline(clock), bits));
        break;
    case 2:
        CALL(futex(word, FUTEX_WAKE | flags, PICK(0, 1, INT_MAX, -1), NULL, 0));
        break;
    case 3:
        CALL(futex(word, FUTEX_WAKE_BITSET | flags, 1, NULL, bits));
        break;
    case 4:
        CALL(futex(word, FUTEX_REQUEUE | flags, PICK(1, -1), (void *)PICK(0, 1, -1), 0));
        break;
    case 5:
        CALL(futex(word, FUTEX_CMP_REQUEUE | flags, 1, (void *)PICK(0, 1, -1), value));
        break;
    case 6:
        CALL(futex(word, FUTEX_WAKE_OP | flags, 1, NULL, some_operation()));
        SHOW(words[1]);
        break;
    default:
        be_woken();
    }
}

FAMILY(futex, .begin = begin, .step = step);
