/* mmap and its kin. Whatever is at a fixed place stays within an area of our own. */
#include "tests/scheduler/differential/subjects/calls/calls.h"

#include <sys/mman.h>

enum { PAGE = 4096, PAGES = 8, WRITABLE = PROT_READ | PROT_WRITE };
enum { ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };

static char *area;

static void begin(void) {
    CALL((area = mmap(NULL, PAGES * PAGE, WRITABLE, ANONYMOUS, -1, 0)) != MAP_FAILED);
}

static char *some_place(void) {
    char *page = area + pick_below("page", PAGES - 2) * PAGE;
    return page + (below(6) ? 0 : PICK(1));
}

static void map_anywhere(void) {
    size_t size = PICK(0, 1, PAGE, 3 * PAGE, PTRDIFF_MAX, SIZE_MAX);
    int flags = PICK(ANONYMOUS, ANONYMOUS, MAP_SHARED | MAP_ANONYMOUS, MAP_ANONYMOUS, MAP_PRIVATE);
    char *start, *moved;
    if (!CALL((start = mmap(NULL, size, WRITABLE, flags, -1, PICK(0, 0, 1))) != MAP_FAILED))
        return;
    SHOW(start[0]++ + start[size - 1]);
    size_t new_size = PICK(0, 1, 2 * PAGE, 64 * PAGE);
    /* Whether it could grow in place depends on its neighbours. */
    int how = new_size > size ? PICK(MREMAP_MAYMOVE, 64) : PICK(0, MREMAP_MAYMOVE, MREMAP_FIXED);
    if (CALL((moved = mremap(start, size, new_size, how, NULL)) != MAP_FAILED)) {
        start = moved;
        size = new_size;
    }
    SHOW(start[0]);
    CALL(munmap(start, size));
}

static void step(void) {
    char *place = some_place();
    size_t size = PICK(0, 1, PAGE, 2 * PAGE);
    switch (below(9)) {
    case 0:
        CALL(mmap(place, size, WRITABLE, ANONYMOUS | PICK(MAP_FIXED, MAP_FIXED_NOREPLACE), -1, 0) ==
             place);
        break;
    case 1:
        CALL(mprotect(place, size, PICK(PROT_NONE, PROT_READ, 0x100)));
        CALL(mprotect(area, PAGES * PAGE, WRITABLE));
        break;
    case 2:
        CALL(madvise(place, size, PICK(MADV_NORMAL, MADV_DONTNEED, MADV_WILLNEED, 999)));
        break;
    case 3:
        CALL(msync(place, size, PICK(MS_SYNC, MS_ASYNC, MS_SYNC | MS_ASYNC)));
        break;
    case 4:
        CALL(munmap(place + 1, size));
        break;
    case 5:
    case 6:
        SHOW(++*place);
        break;
    default:
        map_anywhere();
    }
}

static void end(void) {
    CALL(munmap(area, PAGES * PAGE));
}

FAMILY(mapping, .begin = begin, .step = step, .end = end);
