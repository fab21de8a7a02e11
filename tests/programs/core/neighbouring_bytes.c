// expect: data-race
// Threads write neighbouring bytes, one by one, unaligned and by memset. One range is a byte too
// long.
#include <pthread.h>
#include <stdint.h>
#include <string.h>

#ifdef FIXED
enum { SLIP = 0 };
#else
enum { SLIP = 1 };
#endif

static _Alignas(512) char bytes[4096];
struct __attribute__((packed)) unaligned {
    uint32_t value;
};

static void *odd_side(void *unused) {
    for (int i = 1; i < 64; i += 2)
        bytes[i] = 1;
    ((struct unaligned *)(bytes + 70))->value = 1;
    memset(bytes + 100, 1, 1437 + SLIP); // cause
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, odd_side, NULL);
    for (int i = 0; i < 64; i += 2)
        bytes[i] = 2;
    ((struct unaligned *)(bytes + 74))->value = 2;
    memset(bytes + 1537, 2, 2000); // cause
    pthread_join(thread, NULL);
    return bytes[0] + bytes[1] - 3;
}
