/* usage: late_faults FAULT
 * Works for long enough that its records are coarse, and then has that fault. Each reaches memory
 * that the same thread has just used rightly, where a coarse check has most to skip. */
#include "coarse.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile int halves[2];
static volatile long *volatile borrowed;

static __attribute__((noinline)) void write_first(void) {
    halves[0] = 1;
}

static __attribute__((noinline)) void write_last(void) {
    halves[0] = 2;
}

static __attribute__((noinline)) void write_neighbour(void) {
    halves[1] = 3;
}

static void *write_thrice(void *unused) {
    work();
    write_first();
    write_last();
    write_neighbour();
    go_to_stage(1);
    return unused;
}

static void race(void) {
    pthread_t writer;
    pthread_create(&writer, NULL, write_thrice, NULL);
    go_to_stage(2);
    (void)halves[0];
    pthread_join(writer, NULL);
}

static void meant_race(void) {
    AnnotateBenignRace(__FILE__, __LINE__, halves, "");
    race();
}

static void *race_twice(void *unused) {
    static volatile int meant, rare;
    AnnotateBenignRace(__FILE__, __LINE__, &meant, "");
    meant = 1;
    unsigned char lot = 0;
    if (getentropy(&lot, 1) == 0 && lot % 4 == 0)
        rare = 1;
    return unused;
}

/* Most schedules have only a race that is meant, which then needs no rerun. */
static void rare_race(void) {
    pthread_t other;
    pthread_create(&other, NULL, race_twice, NULL);
    race_twice(NULL);
    pthread_join(other, NULL);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile long apples, pears, plums;

static void *count_fruit(void *unused) {
    apples = 1;
    pears = 1;
    plums = 1;
    return unused;
}

/* Only a later access says which lock was meant. Each run leaves a byte in a file. */
static void three_races(void) {
    (void)!write(open("runs", O_WRONLY | O_CREAT | O_APPEND, 0600), "x", 1);
    for (int i = 0; i < 20; i++)
        work();
    pthread_t other;
    pthread_create(&other, NULL, count_fruit, NULL);
    count_fruit(NULL);
    pthread_join(other, NULL);
    pthread_mutex_lock(&lock);
    apples = pears = plums = 0;
    pthread_mutex_unlock(&lock);
}

static void update_freed(void) {
    volatile long *block = calloc(1, sizeof *block);
    *block += 1;
    free((void *)block);
    *block += 1;
}

static void copy_freed(void) {
    static volatile size_t size = 24;
    char *volatile block = calloc(1, size); /* or the compiler knows what a copy of it holds */
    char copy[24];
    memcpy(copy, block, size);
    free(block);
    memcpy(copy, block, size);
    halves[0] = copy[0] != 0;
}

static void update_unmapped(void) {
    volatile long *page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page += 1;
    munmap((void *)page, 4096);
    *page += 1;
}

static volatile uintptr_t wild = 0xdeadbeefdeadbee8;

static void read_wild(void) {
    (void)*(volatile long *)wild;
}

static void update_wild(void) {
    *(volatile long *)wild += 1;
}

static void copy_wild(void) {
    memcpy((void *)wild, (void *)halves, (size_t)halves[0] + 8);
}

static __attribute__((noinline)) void lend_local(void (*meanwhile)(void)) {
    volatile long locals[256] = {0};
    borrowed = locals;
    meanwhile();
}

static void read_borrowed(void) {
    (void)*borrowed;
}

static void read_own_frame(void) {
    lend_local(read_borrowed);
    read_borrowed();
}

static void *read_twice(void *unused) {
    for (int next = 1; next <= 3; next += 2) {
        while (atomic_load_explicit(&stage, memory_order_relaxed) != next - 1)
            continue;
        read_borrowed();
        go_to_stage(next);
    }
    return unused;
}

static pthread_t reader;

static void await_first_read(void) {
    pthread_create(&reader, NULL, read_twice, NULL);
    while (atomic_load_explicit(&stage, memory_order_relaxed) != 1)
        continue;
}

static void read_others_frame(void) {
    lend_local(await_first_read);
    go_to_stage(2);
    pthread_join(reader, NULL);
}

int main(int argc, char **argv) {
    static const struct fault faults[] = {
        FAULT(race),         FAULT(meant_race), FAULT(rare_race),       FAULT(three_races),
        FAULT(update_freed), FAULT(copy_freed), FAULT(update_unmapped), FAULT(read_wild),
        FAULT(update_wild),  FAULT(copy_wild),  FAULT(read_own_frame),  FAULT(read_others_frame)};
    have_fault(faults, argc > 1 ? argv[1] : NULL);
}
