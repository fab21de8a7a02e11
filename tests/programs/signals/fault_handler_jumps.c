// Each thread leaves the handler of its own fault by siglongjmp, which unblocks the signal again.
#include "../both.h"

#include <assert.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>

static char *page;
static _Thread_local sigjmp_buf way_out;

static void escape(int number, siginfo_t *info, void *context) {
    assert(info->si_addr == page);
    siglongjmp(way_out, 1);
}

static bool is_readable(const volatile char *address) {
    if (sigsetjmp(way_out, 1))
        return false;
    (void)*address;
    return true;
}

static void probe(void) {
    assert(!is_readable(page) && is_readable("text") && !is_readable(page));
}

int main(void) {
    page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = escape, .sa_flags = SA_SIGINFO}, NULL);
    run_both(probe, probe);
}
