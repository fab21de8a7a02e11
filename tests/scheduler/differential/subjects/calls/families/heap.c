/* malloc and its kin. A block is shown by whether it exists, is aligned, and keeps its bytes. */
#include "tests/scheduler/differential/subjects/calls/calls.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

enum { FILLING = 0x5a };

static unsigned char *block;
static size_t filled;

static size_t some_size(void) {
    return PICK(0, 1, 24, 1000, 200000, PTRDIFF_MAX, SIZE_MAX - 8, SIZE_MAX);
}

static bool holds(unsigned char value, size_t size) {
    return size == 0 || (block[0] == value && memcmp(block, block + 1, size - 1) == 0);
}

static void adopt(size_t size, size_t alignment) {
    filled = block ? size : 0;
    if (!block)
        return;
    SHOW((uintptr_t)block % alignment);
    SHOW(malloc_usable_size(block) >= size);
    memset(block, FILLING, size);
}

static void resize(void) {
    size_t size = some_size(), count = PICK(1, 1, 2);
    unsigned char *moved;
    if (count == 1)
        CALL((moved = realloc(block, size)) != NULL);
    else
        CALL((moved = reallocarray(block, count, size)) != NULL);
    if (!moved && size > 0)
        return;
    block = moved;
    SHOW(holds(FILLING, filled < size ? filled : size));
    adopt(count * size, 8);
}

static void release(void) {
    CALL((free(block), 0));
    block = NULL;
    filled = 0;
}

static void allocate(void) {
    size_t size = some_size(), alignment = 8;
    switch (below(6)) {
    case 0:
        CALL((block = malloc(size)) != NULL);
        break;
    case 1:
        if (CALL((block = calloc(PICK(1, 3), size)) != NULL))
            SHOW(holds(0, size));
        break;
    case 2:
        /* Whether it also sets errno is left open. */
        alignment = PICK(0, 4, 8, 24, 64, 8192);
        int error = posix_memalign((void **)&block, alignment, size);
        SHOW(error);
        break;
    case 3:
        /* glibc has changed its mind on alignments that are no power of two. */
        alignment = PICK(1, 16, 256, 8192);
        CALL((block = aligned_alloc(alignment, size)) != NULL);
        break;
    case 4:
        alignment = PICK(1, 64, 8192);
        CALL((block = memalign(alignment, size)) != NULL);
        break;
    default:
        alignment = 4096;
        CALL((block = PICK(false, true) ? pvalloc(size) : valloc(size)) != NULL);
    }
    adopt(size, alignment);
}

static void step(void) {
    if (below(3) == 0)
        resize();
    else if (block)
        release();
    else
        allocate();
}

FAMILY(heap, .step = step, .end = release);
