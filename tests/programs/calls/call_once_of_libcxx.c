// flags: -Wl,--no-as-needed -l:libc++.so.1
// libc++'s std::call_once, as its header spells it: the flag is set inside the library.
#define _GNU_SOURCE
#include "../both.h"

#include <assert.h>
#include <stdatomic.h>

void call_once_slowly(unsigned long *flag, void *argument,
                      void (*function)(void *)) __asm__("_ZNSt3__111__call_onceERVmPvPFvS2_E");

static unsigned long flag;
static int table;

static void fill(void *value) {
    table = *(int *)value;
}

static void use(void) {
    if (__atomic_load_n(&flag, __ATOMIC_ACQUIRE) != ~0UL)
        call_once_slowly(&flag, &(int){7}, fill);
    assert(table == 7);
}

int main(void) {
    run_both(use, use);
}
