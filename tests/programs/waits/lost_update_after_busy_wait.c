// expect: assertion
// seeds: 100
// Two threads wait for the same moment, for longer than --max-stall, and then each adds one.
#include "../both.h"

#include <assert.h>
#include <stdatomic.h>
#include <time.h>

static atomic_int count;
static time_t moment;

static void add_at_the_moment(void) {
    for (time_t end = moment; time(NULL) < end;)
        continue;
#ifdef FIXED
    count++;
#else
    count = count + 1; // cause
#endif
}

int main(void) {
    moment = time(NULL) + 2;
    run_both(add_at_the_moment, add_at_the_moment);
    assert(count == 2);
}
