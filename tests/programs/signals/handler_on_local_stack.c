// The handler's stack lies above the frames that it interrupts, which are still alive.
#include "../both.h"

#include <assert.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum { PAGE = 4096 };

static char *page;
static atomic_int *_Atomic faults;

static void mend(int signal) {
    *faults += signal == SIGSEGV;
    mprotect(page, PAGE, PROT_READ | PROT_WRITE);
}

__attribute__((noinline)) static int count_faults(void) {
    atomic_int count = 0;
    faults = &count;
    *(volatile char *)page = 1;
    faults = NULL;
    return count;
}

int main(void) {
    char stack[16 * PAGE];
    run_both(idle, idle);
    page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = mend, .sa_flags = SA_ONSTACK}, NULL);
    assert(count_faults() == 1);
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}
