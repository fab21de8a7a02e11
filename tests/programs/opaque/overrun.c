// expect: heap-overflow
// A kernel that no compiler instruments writes past the buffer that it declared.
#include <racebench/annotate.h>

#include <pthread.h>
#include <stdlib.h>

enum { COUNT = 32 };

#ifdef FIXED
enum { WRITTEN = COUNT };
#else
enum { WRITTEN = COUNT + 8 };
#endif

__attribute__((no_sanitize("thread"), noinline)) static void kernel(volatile float *out) {
    for (int i = 0; i < WRITTEN; i++)
        out[i] = 1;
}

static void *work(void *unused) {
    float *out = malloc(COUNT * sizeof *out);
    struct rb_range written = {out, COUNT * sizeof *out, true};
    rb_opaque_begin("kernel", &written, 1); // cause
    kernel(out);                            // cause
    rb_opaque_end();                        // cause
    free(out);
    return unused;
}

int main(void) {
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    pthread_join(worker, NULL);
    return 0;
}
