/* A correct program with an allocator of its own, which never reuses memory. */
#include "../../programs/both.h"

#include <string.h>

#define UNWATCHED __attribute__((no_sanitize("thread")))

static _Alignas(16) char heap[1 << 24];
static size_t used;

UNWATCHED void *malloc(size_t size) {
    void *block = heap + used;
    used += (size + 31) & ~(size_t)15;
    return block;
}

UNWATCHED void *calloc(size_t count, size_t size) {
    return malloc(count * size);
}

UNWATCHED void *realloc(void *old, size_t size) {
    void *block = malloc(size);
    return old ? memmove(block, old, size) : block;
}

UNWATCHED void free(void *block) {}

int main(void) {
    run_both(idle, idle);
}
