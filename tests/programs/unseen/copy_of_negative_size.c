// expect: crash
// allow: data-race
// seeds: 200
// A thread measures a buffer whose two ends another is moving, and copies a negative size.
#include "../both.h"

#include <string.h>

char text[64], copy[64];
static char *volatile begin = text, *volatile end = text + 8;

static void advance(void) {
    begin += 16; // cause
    end += 16;   // cause
}

static void save(void) {
    memcpy(copy, text, (size_t)(end - begin)); // cause
}

int main(void) {
    run_racing(advance, save);
}
