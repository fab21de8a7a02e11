// expect: deadlock
// A private wake does not end a shared wait.
#define _GNU_SOURCE
#include "../both.h"

#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef FIXED
enum { WAKE = FUTEX_WAKE };
#else
enum { WAKE = FUTEX_WAKE_PRIVATE };
#endif

static atomic_uint word;

static void await(void) {
    while (word == 0)                                   // cause
        syscall(SYS_futex, &word, FUTEX_WAIT, 0, NULL); // cause
}

static void wake(void) {
    word = 1;                           // cause
    syscall(SYS_futex, &word, WAKE, 1); // cause
}

int main(void) {
    run_both(await, wake);
}
