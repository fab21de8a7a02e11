// expect: heap-overflow double-free crash exit-status misuse
// Two threads make the same check and then act on it. What breaks depends on a recorded number.
#include <racebench/racebench.h>

#include <pthread.h>
#include <stdatomic.h>

enum deed { APPEND, FREE, FOLLOW, COUNT, UNLOCK, DEEDS };

static enum deed deed;
static atomic_int claims, length;
static char *buffer;
static int target;
static int *_Atomic pointer = &target;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *act(void *unused) {
#ifdef FIXED
    if (claims++ != 0)
        return unused;
#else
    if (claims != 0) // cause
        return unused;
    claims++; // cause
#endif
    int before = length++;
    if (deed == APPEND)
        buffer[4 + before] = 'x';
    if (deed == FREE)
        free(buffer);
    if (deed == FOLLOW)
        *atomic_exchange(&pointer, NULL) = 1;
    if (deed == UNLOCK && before == 0)
        pthread_mutex_lock(&lock);
    if (deed == UNLOCK)
        pthread_mutex_unlock(&lock);
    return unused;
}

int main(void) {
    deed = rb_random(DEEDS);
    buffer = malloc(5);
    pthread_t a, b;
    pthread_create(&a, NULL, act, NULL);
    pthread_create(&b, NULL, act, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return length - 1;
}
