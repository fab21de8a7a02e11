// forks: start a child
// seeds: 60
// A parent that polls, or tries a number of times, gives its child twice --max-stall to answer.
#include <racebench/racebench.h>

#include "../both.h"

#include <assert.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile atomic_int steps, never, *answered;

static void answer(int only_reads) {
    for (int i = 0; only_reads && i < 100000 && !never; i++)
        continue;
    while (!only_reads && steps++ < 5000)
        continue;
    *answered = 1;
    _exit(0);
}

int main(void) {
    run_both(idle, idle);
    answered =
        mmap(NULL, sizeof *answered, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int naps = (int)rb_random(2);
    if (fork() == 0)
        answer(naps);
    for (time_t deadline = time(NULL) + 2; !*answered; steps++) {
        assert(time(NULL) < deadline);
        if (naps)
            usleep(10000);
    }
    wait(NULL);
}
