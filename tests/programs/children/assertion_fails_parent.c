// expect: assertion
// allow: exit-status
// forks: start a child
// The child's threads can lose an update. Its parent then fails, so its assertion is a finding.
#include "child.h"

#include <stdatomic.h>

static atomic_int counter;

static void bump(void) {
#ifdef FIXED
    counter++;
#else
    atomic_store(&counter, atomic_load(&counter) + 1); // cause
#endif
}

static void test(void) {
    run_both(bump, bump);
    assert(counter == 2);
}

int main(void) {
    return status_of(start_child(test)) != 0;
}
