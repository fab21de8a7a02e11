// usage: large threads|readers|rereads|events|stream|locks|heap|stack AMOUNT [fixed]
// Is large in one way, and then loses an update in some schedules unless it is told not to.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { TABLE = 4096, READERS = 16 };

static const char *way;
static long asked;
static int fixed;
static volatile char *common;
static atomic_long total;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static long recurse(long depth) {
    volatile char frame[1024] = {1};
    return depth ? recurse(depth - 1) + frame[0] : 0;
}

static void *work(void *unused) {
    const long amount = asked;
    if (strcmp(way, "events") == 0) {
        volatile long *table = calloc(TABLE, sizeof *table);
        for (long i = 0; i < amount / 4; i++)
            table[i % TABLE] += i;
    } else if (strcmp(way, "readers") == 0) {
        for (long i = 0; i < amount / READERS; i++)
            (void)common[i];
    } else if (strcmp(way, "rereads") == 0) {
        static volatile long width = 1, margin;
        volatile char *row = calloc(amount / 6, 1);
        for (long i = 0; i < amount / 6; i++)
            (void)row[i * width + margin];
    } else if (strcmp(way, "stream") == 0) {
        volatile int *fresh = calloc(amount / 4, sizeof *fresh);
        for (long i = 0; i < amount / 4; i++)
            fresh[i] += (int)i;
    } else if (strcmp(way, "locks") == 0) {
        static volatile long guarded;
        for (long i = amount / 8; i > 0; i--) {
            pthread_mutex_lock(&lock);
            guarded++;
            pthread_mutex_unlock(&lock);
        }
    } else if (strcmp(way, "heap") == 0) {
        volatile char *block = memset(malloc(amount / 2), 1, amount / 2);
        for (long i = 0; i < amount / 2; i += 1 << 16)
            block[i]++;
    } else if (strcmp(way, "stack") == 0) {
        recurse(amount / 1024);
    }
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    if (fixed)
        total++;
    else
        total = total + 1;
    return unused;
}

int main(int argc, char **argv) {
    way = argv[1];
    asked = strtol(argv[2], NULL, 10);
    fixed = argc > 3;
    long count = strcmp(way, "threads") == 0 ? asked : 2;
    if (strcmp(way, "readers") == 0) {
        count = READERS;
        common = calloc(asked / READERS, 1);
    }
    pthread_t *threads = calloc(count, sizeof *threads);
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    assert(total == count);
    return 0;
}
