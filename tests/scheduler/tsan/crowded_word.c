/* One thread writes the eight bytes of a word one by one, and then another reads the one that the
 * argument names. That is more accesses than ThreadSanitizer keeps for a word. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

static _Alignas(8) volatile unsigned char bytes[8];
static atomic_int written;

static void *write_each(void *unused) {
    for (int i = 0; i < 8; i++)
        bytes[i] = 1;
    atomic_store_explicit(&written, 1, memory_order_relaxed);
    return unused;
}

int main(int argc, char **argv) {
    pthread_t thread;
    pthread_create(&thread, NULL, write_each, NULL);
    while (!atomic_load_explicit(&written, memory_order_relaxed)) {
    }
    int seen = bytes[strtol(argv[argc - 1], NULL, 10)];
    pthread_join(thread, NULL);
    return seen != 1;
}
