// usage: overruns WAY SIZE OFFSET COUNT
// Unseen code writes COUNT bytes from OFFSET of a buffer of SIZE, which lies among others. The
// first are zeros, which a fresh red zone would hold too.
#include <racebench/racebench.h>

#include <assert.h>
#include <malloc.h>
#include <pthread.h>
#include <string.h>

enum { NEIGHBOURS = 40, POOL_CAPACITY = 4096, SCRIBBLE = 0x5a };

static const char *way;

static bool is(const char *name) {
    return strcmp(way, name) == 0;
}

__attribute__((no_sanitize("thread"), noinline)) static void scribble(volatile char *at,
                                                                      long count) {
    for (long i = 0; i < count; i++)
        at[i] = i > 4096 ? SCRIBBLE : 0;
}

static void call(const char *name, const char *buffer, size_t size, char *at, long count) {
    struct rb_range range = {buffer, size, true};
    rb_opaque_begin(name, &range, 1);
    scribble(at, count);
    rb_opaque_end();
}

static void *work(void *arguments) {
    char **argv = arguments;
    way = argv[1];
    size_t size = strtoul(argv[2], NULL, 10);
    long offset = strtol(argv[3], NULL, 10), count = strtol(argv[4], NULL, 10);

    /* An earlier schedule's overrun must have left nothing here. */
    unsigned char *fresh = calloc(1, 1U << (10 + rb_random(10)));
    assert(memchr(fresh, SCRIBBLE, malloc_usable_size(fresh)) == NULL);

    bool pooled = is("pool") || is("pool call");
    char *buffer =
        is("resized") ? realloc(malloc(size - 8), size) : calloc(1, pooled ? POOL_CAPACITY : size);
    if (pooled)
        rb_pool_take(buffer, size, POOL_CAPACITY);
    rb_name_buffer(buffer, size, "the output");
    char *neighbours[NEIGHBOURS];
    for (int i = 0; i < NEIGHBOURS; i++)
        neighbours[i] = malloc(24);

    if (is("nested"))
        rb_opaque_begin("outer", &(struct rb_range){fresh, 8, false}, 1);
    if (is("call") || is("pool call") || is("nested"))
        call("kernel", buffer, size, buffer + offset, count);
    else
        scribble(buffer + offset, count);
    if (is("nested"))
        rb_opaque_end();
    if (is("later call"))
        call("innocent", buffer, size, buffer, 0);
    if (is("leak"))
        return NULL;

    for (int i = NEIGHBOURS; i > 0; i--)
        free(neighbours[i - 1]);
    if (pooled) {
        /* The pool may count on the zeros that it never handed out. */
        rb_pool_give(buffer, POOL_CAPACITY);
        rb_pool_take(buffer, POOL_CAPACITY, POOL_CAPACITY);
        for (size_t i = 0; i < POOL_CAPACITY; i++)
            assert(buffer[i] == 0);
    }
    free(buffer);
    return NULL;
}

int main(int argc, char **argv) {
    assert(argc == 5);
    pthread_t worker;
    pthread_create(&worker, NULL, work, argv);
    return pthread_join(worker, NULL);
}
