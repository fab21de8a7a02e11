// Each thread grows a mapping of its own, and may be given addresses that the other left.
#define _GNU_SOURCE
#include <assert.h>
#include <pthread.h>
#include <sys/mman.h>

enum { PAGE = 4096 };

static void *grow(void *unused) {
    size_t size = PAGE;
    char *buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (; size < 16 * PAGE; size *= 2) {
        assert(buffer != MAP_FAILED);
        for (size_t at = 0; at < size; at += PAGE)
            buffer[at] = 1;
        buffer = mremap(buffer, size, 2 * size, MREMAP_MAYMOVE);
    }
    munmap(buffer, size);
    return unused;
}

int main(void) {
    pthread_t other;
    pthread_create(&other, NULL, grow, NULL);
    grow(NULL);
    pthread_join(other, NULL);
    return 0;
}
