// expect: data-race
// flags: -latomic -Wno-atomic-alignment
// seeds: 50
// An atomic of three bytes lies across two words. A plain read of its last byte races with a store.
#include "../both.h"

#include <stdint.h>

struct colour {
    char red, green, blue;
};

static _Alignas(8) struct colour pixels[16];
static volatile char seen;

/* Its address is a multiple of its size, as an aligned one's would be. */
static struct colour *straddling(void) {
    char *bytes = (char *)pixels + 7;
    while ((uintptr_t)bytes % sizeof(struct colour))
        bytes += 8;
    return (struct colour *)bytes;
}

static void paint(void) {
    __atomic_store(straddling(), (&(struct colour){1, 2, 3}), __ATOMIC_RELAXED); // cause
}

static void look(void) {
    seen = straddling()->blue; // cause
}

int main(void) {
    run_racing(paint, look);
    return 0;
}
