// expect: assertion
// seeds: 100
// A sleep stands in for a join. The long busy wait before it uses up none of --max-stall.
#include "../both.h"

#include <assert.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

static atomic_int done;

static void wait_busily(void) {
    for (time_t end = time(NULL) + 2; time(NULL) < end;)
        continue;
}

static void finish(void) {
    done = 1; // cause
}

int main(void) {
    run_both(wait_busily, wait_busily);
    pthread_t thread = start(finish);
#ifdef FIXED
    pthread_join(thread, NULL);
#else
    pthread_detach(thread);
    usleep(1000);
#endif
    assert(done); // cause
}
