// forks: start a child
// A test framework forks for each test, and only the children start threads.
#include "child.h"

static void test(void) {
    run_both(idle, idle);
}

int main(void) {
    for (int i = 0; i < 2; i++)
        assert(status_of(start_child(test)) == 0);
}
