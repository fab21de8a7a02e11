/* usage: message WAY
 * A thread stores a value and then says so. Main asserts that it sees the value once it has heard.
 * The atomics are relaxed, so only the way of telling can make that hold. */
#include "handover.h"

#include <assert.h>
#include <dlfcn.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define LOAD(object) __atomic_load_n(&(object), __ATOMIC_RELAXED)
#define STORE(object, value) __atomic_store_n(&(object), value, __ATOMIC_RELAXED)

static const char *way;
static union {
    uint64_t whole;
    uint32_t halves[2];
} value;
static int told;
static void (*set)(void);
static int (*is_set)(void);

static bool is(const char *name) {
    return strcmp(way, name) == 0;
}

static void *tell(void *unused) {
    STORE(value.halves[1], 1);
    if (is("library"))
        handover_set();
    else if (is("loaded library"))
        set();
    else
        STORE(told, 1);
    return unused;
}

static bool hears(void) {
    if (is("library"))
        return handover_is_set();
    if (is("loaded library"))
        return is_set();
    return is("wider load") ? LOAD(value.whole) != 0 : LOAD(told);
}

static void let_time_pass(void) {
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 1000;)
        continue;
}

static void catch_up(void) {
    if (is("sleep"))
        usleep(1);
    else if (is("busy wait"))
        let_time_pass();
    else if (is("membarrier"))
        syscall(SYS_membarrier, MEMBARRIER_CMD_QUERY, 0, 0);
    else if (is("mprotect"))
        mprotect(NULL, 0, PROT_READ);
    else if (is("poll"))
        for (volatile int rounds = 0; !LOAD(value.halves[1]); rounds++)
            assert(rounds < 100);
}

int main(int count, char **arguments) {
    assert(count == 2);
    way = arguments[1];
    if (is("loaded library")) {
        void *library = dlopen("./libloaded.so", RTLD_NOW);
        set = (void (*)(void))dlsym(library, "handover_set");
        is_set = (int (*)(void))dlsym(library, "handover_is_set");
    }
    pthread_t thread;
    pthread_create(&thread, NULL, tell, NULL);
    LOAD(told); /* a point, at which the other thread may run */
    if (hears()) {
        catch_up();
        assert(LOAD(value.halves[1]) == 1);
    }
    return pthread_join(thread, NULL);
}
