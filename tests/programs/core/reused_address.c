// expect: assertion
// A cache is keyed by an object's address, so it goes stale only if the heap reuses that address.
#include <assert.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uintptr_t cached_key;
static int cached_square;

static void *square(void *argument) {
    int *number = malloc(sizeof *number);
    *number = (int)(intptr_t)argument;
    pthread_mutex_lock(&lock);
    if (cached_key != (uintptr_t)number) // cause
        cached_square = *number * *number;
    cached_key = (uintptr_t)number;             // cause
    assert(cached_square == *number * *number); // cause
#ifdef FIXED
    cached_key = 0;
#endif
    pthread_mutex_unlock(&lock);
    free(number);
    return NULL;
}

int main(void) {
    pthread_t a, b;
    pthread_create(&a, NULL, square, (void *)2);
    pthread_create(&b, NULL, square, (void *)3);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return 0;
}
