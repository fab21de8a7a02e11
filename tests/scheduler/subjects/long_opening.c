// usage: long_opening WAY
// Sets itself up at length, as a framework does, and then starts a thread. Each schedule appends to
// the file "openings" a line that tells which run of the set-up it has had.
#include "../../programs/both.h"

#include <assert.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ENTRIES = 3000, LARGE = 48 << 20 };

static struct entry {
    struct entry *next;
    int uses;
} * registry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int total, signals;
volatile char *freed, *last, *large; /* not static, or the compiler would do without the heap */
static const char *way;

static int is(const char *name) {
    return strcmp(way, name) == 0;
}

static void append(const char *path, unsigned long long number) {
    FILE *file = fopen(path, "a");
    fprintf(file, "%llu\n", number);
    fclose(file);
}

static void count_signal(int number) {
    signals++;
}

static void register_entries(void) {
    for (int i = 0; i < ENTRIES; i++) {
        struct entry *entry = calloc(1, sizeof *entry);
        pthread_mutex_lock(&lock);
        entry->next = registry;
        registry = entry;
        pthread_mutex_unlock(&lock);
    }
}

static _Alignas(8) volatile int halves[2];

static void add_to_half(void) {
    halves[0]++;
}

static void set_half(void) {
    halves[0] = 5;
}

static void set_up(void) {
    halves[1] = 1;
    signal(SIGUSR1, count_signal);
    fputs("written early\n", stderr);
    printf("buffered early\n");
    register_entries();
    if (is("file"))
        append("marks", 0);
    register_entries();
    large = is("large") ? malloc(LARGE) : NULL;
    free((void *)(freed = malloc(500)));
    last = malloc(24);
}

static void work(void) {
    pthread_mutex_lock(&lock);
    registry->uses++;
    pthread_mutex_unlock(&lock);
    if (is("lost"))
        total = total + 1;
    else
        total++;
}

int main(int argc, char **argv) {
    way = argv[1];
    unsigned long long began = __builtin_ia32_rdtsc();
    set_up();
    if (is("race")) {
        pthread_t adder = start(add_to_half);
        run_both(set_half, idle);
        pthread_join(adder, NULL);
    }
    run_both(work, work);
    append("openings", began);

    raise(SIGUSR1);
    signal(SIGUSR1, SIG_DFL);
    assert(signals == 1 && registry->uses == 2 && total == 2);
    char *fresh = calloc(1, 700);
    assert(fresh[0] == 0 && fresh[699] == 0);
    memset(fresh, 1, 700);
    if (large)
        memset((void *)large, 1, LARGE);
    last[is("overflow") ? 24 : 0] = 1;
    return is("freed") ? freed[0] : 0;
}
