// expect: data-race
// main races on a member of its own local, which clang by itself takes for private.
#include <pthread.h>

struct shared {
    int unused;
    int counts[2];
};

static void *count(void *argument) {
    struct shared *shared = argument;
    shared->counts[1]++; // cause
    return NULL;
}

int main(void) {
    struct shared shared = {0};
    pthread_t thread;
    pthread_create(&thread, NULL, count, &shared);
#ifdef FIXED
    shared.counts[0]++;
#else
    shared.counts[1]++; // cause
#endif
    pthread_join(thread, NULL);
    return shared.unused;
}
