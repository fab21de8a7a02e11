/* A library that is built without racebench, and goes around the C library. */
#include <linux/futex.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>

static long raw_call(long number, long a, long b, long c) {
    __asm__ volatile("xor %%r10d, %%r10d; syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c)
                     : "rcx", "r10", "r11", "memory");
    return number;
}

/* It writes memory in every round, but never changes it. */
void spin_until_set(int *flag) {
    while (!__atomic_exchange_n(flag, 0, __ATOMIC_SEQ_CST))
        __builtin_ia32_pause();
}

void wait_until_set(int *flag) {
    while (!__atomic_load_n(flag, __ATOMIC_SEQ_CST))
        raw_call(SYS_futex, (long)flag, FUTEX_WAIT_PRIVATE, 0);
}

static long cpu_time(void) {
    struct timespec now = {0};
    raw_call(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, (long)&now, 0);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* The inner loop's registers and flags repeat: only memory tells it from a spin. */
void compute_for(long nanoseconds) {
    for (long end = cpu_time() + nanoseconds; cpu_time() < end;) {
        long rounds = 1 << 24;
        __asm__ volatile("1: decq %0; jnz 1b" : "+m"(rounds));
    }
}

/* With PROBED set, returns just as the second check for a hang finds that nothing has moved. */
void stand_still(void) {
    int checks = getenv("PROBED") ? 2 : 0;
    while (checks--)
        raw_call(SYS_pause, 0, 0, 0);
}

/* Even a poll that does not wait fails, if a signal comes while the kernel runs it. */
int poll_busily_for(long nanoseconds) {
    enum { COUNT = 200 };
    int ends[2] = {-1, -1};
    raw_call(SYS_pipe, (long)ends, 0, 0);
    struct pollfd empty[COUNT];
    for (int i = 0; i < COUNT; i++)
        empty[i] = (struct pollfd){.fd = ends[0], .events = POLLIN};
    long result = 0;
    for (long end = cpu_time() + nanoseconds; result == 0 && cpu_time() < end;)
        result = raw_call(SYS_poll, (long)empty, COUNT, 0);
    return (int)result;
}

int poll_for(int milliseconds) {
    return (int)raw_call(SYS_poll, 0, 0, milliseconds);
}
