// expect: data-race wrong-result
// Two opaque calls share a buffer. The lock that they take inside must not hide the race.
#include <racebench/racebench.h>

#include <pthread.h>

enum { COUNT = 300 };

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static int *scratch[2];

static void kernel(int *values, int value) {
    struct rb_range range = {values, COUNT * sizeof *values, true};
    rb_opaque_begin("fill", &range, 1); // cause
    pthread_mutex_lock(&cache_lock);
    for (int i = 0; i < COUNT; i++)
        values[i] = value;
    pthread_mutex_unlock(&cache_lock);
    rb_opaque_end();
}

static void *work(void *argument) {
    int mine = (int)(intptr_t)argument;
    rb_name_thread(mine ? "second" : "first");
    kernel(scratch[mine], mine);         // cause
    int last = scratch[mine][COUNT - 1]; // cause
    if (last != mine)
        rb_wrong_result("found %d, not %d", last, mine);
    return NULL;
}

int main(void) {
    scratch[0] = scratch[1] = malloc(COUNT * sizeof(int));
#ifdef FIXED
    scratch[1] = malloc(COUNT * sizeof(int));
#endif
    rb_name_buffer(scratch[0], COUNT * sizeof(int), "scratchpad");
    pthread_t a, b;
    pthread_create(&a, NULL, work, (void *)0);
    pthread_join(a, NULL);
    rb_snapshot();
    pthread_create(&a, NULL, work, (void *)0);
    pthread_create(&b, NULL, work, (void *)1);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return 0;
}
