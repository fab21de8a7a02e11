// expect: data-race assertion
// Two threads reach a racy variable in only one order among hundreds.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

enum { ROUNDS = 5 };

static atomic_int counter;
static volatile int guarded;

/* Returns whether the two threads took strict turns throughout. */
static int alternated(int first) {
    int turns = 0;
    for (int round = 0; round < ROUNDS; round++)
        turns += counter++ == first + 2 * round;
    return turns == ROUNDS;
}

static void *work(void *second) {
    int self = second != NULL;
    if (alternated(self)) {
        guarded = self;
        assert(guarded == self);
    }
    return NULL;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, &thread);
    work(NULL);
    pthread_join(thread, NULL);
    return 0;
}
