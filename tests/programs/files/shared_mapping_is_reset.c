// Every schedule starts with shared anonymous memory as it was at the snapshot.
#include "../both.h"

#include <racebench/racebench.h>

#include <assert.h>
#include <sys/mman.h>

static int *count;

static void bump(void) {
    ++*count;
}

int main(void) {
    count = mmap(NULL, sizeof *count, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    *count = 7;
    rb_snapshot();
    run_both(bump, idle);
    assert(*count == 8);
}
