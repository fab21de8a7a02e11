// expect: heap-overflow use-after-free
// A property of the allocator: whatever is allocated, resized and freed, every block is aligned,
// keeps its bytes and may be used to its last one. The faulty twin goes one byte or one step
// further.
#include <racebench/racebench.h>

#include <assert.h>
#include <pthread.h>
#include <string.h>

enum { BLOCKS = 6, STEPS = 40 };

static struct {
    unsigned char *bytes;
    size_t size;
} blocks[BLOCKS];

static size_t random_size(void) {
    return 1 + rb_random(1U << rb_random(15));
}

static void step(unsigned i) {
    size_t size = random_size(), kept = 0;
    size_t alignment = (size_t)16 << rb_random(10);
    unsigned way = rb_random(4);
    if (way == 0) {
        size = rb_random(2) ? size : blocks[i].size + 1 + rb_random(16);
        kept = size < blocks[i].size ? size : blocks[i].size;
        blocks[i].bytes = realloc(blocks[i].bytes, size);
    } else {
        free(blocks[i].bytes);
        blocks[i].bytes = way == 1   ? malloc(size)
                          : way == 2 ? calloc(size, 1)
                                     : aligned_alloc(alignment, size);
    }
    unsigned char *bytes = blocks[i].bytes;
    assert((uintptr_t)bytes % (way == 3 ? alignment : 16) == 0);
    assert(!kept || (bytes[0] == i + 1 && bytes[kept - 1] == i + 1));
    assert(way != 2 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0));
    memset(bytes, (int)i + 1, size);
    blocks[i].size = size;
}

static void *churn(void *unused) {
    for (int steps = 0; steps < STEPS; steps++)
        step(rb_random(BLOCKS));
    step(0);
    volatile unsigned char *last = blocks[0].bytes + blocks[0].size - 1;
#ifndef FIXED
    if (rb_random(2))
        last++;
    else
        free(blocks[0].bytes); // cause
#endif
    *last = 0; // cause
#ifndef FIXED
    abort(); /* the access above must have ended the schedule */
#endif
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, churn, NULL);
    pthread_join(thread, NULL);
    return 0;
}
