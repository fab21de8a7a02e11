// A handler of SIGSEGV opens a guarded page, and the access is made again.
#include "../both.h"
#include "handle.h"

#include <assert.h>
#include <sys/mman.h>

enum { PAGE = 4096 };

static char *page;

static void mend(int number) {
    mprotect(page, PAGE, PROT_READ | PROT_WRITE);
}

static void touch(void) {
    *(volatile char *)page = 1;
}

int main(void) {
    page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    handle(SIGSEGV, mend, 0);
    run_both(touch, idle);
    assert(*page == 1);
}
