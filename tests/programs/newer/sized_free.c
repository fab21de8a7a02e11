// expect: use-after-free
// allow: data-race
// C23's free_sized, which glibc has since 2.43, frees a block that a worker may still read.
#include <pthread.h>
#include <stdlib.h>

void free_sized(void *block, size_t size);

static void *work(void *count) {
    return *(int *)count ? count : NULL; // cause
}

int main(void) {
    int *count = calloc(1, sizeof *count);
    pthread_t worker;
    pthread_create(&worker, NULL, work, count);
#ifdef FIXED
    pthread_join(worker, NULL);
    free_sized(count, sizeof *count);
#else
    free_sized(count, sizeof *count); // cause
    pthread_join(worker, NULL);
#endif
    return 0;
}
