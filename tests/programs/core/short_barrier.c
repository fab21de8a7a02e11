// expect: data-race livelock
// seeds: 100
// A spin barrier is one thread short, and what comes before it races at many sites.
#include "../both.h"

#include <stdatomic.h>

#ifdef FIXED
enum { PARTIES = 2 };
#define SHARED _Thread_local
#else
enum { PARTIES = 3 };
#define SHARED
#endif

static SHARED volatile int first, second, third, fourth, fifth, sixth;
static atomic_int arrived;

static void work(void) {
    first = 1;                // cause
    second = 1;               // cause
    third = 1;                // cause
    fourth = 1;               // cause
    fifth = 1;                // cause
    sixth = 1;                // cause
    arrived++;                // cause
    while (arrived < PARTIES) // cause
        __builtin_ia32_pause();
}

int main(void) {
    run_both(work, work);
    return 0;
}
