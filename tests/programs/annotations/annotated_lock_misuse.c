// expect: misuse
// seeds: 10
// An annotated lock is released though nobody holds it.
#define _GNU_SOURCE
#include "../both.h"

#include <stdio.h>

void AnnotateRWLockAcquired(const char *file, int line, void *lock, long writes);
void AnnotateRWLockReleased(const char *file, int line, void *lock, long writes);

static int latch;

static void leave(void) {
#ifdef FIXED
    AnnotateRWLockAcquired(__FILE__, __LINE__, &latch, 1);
#endif
    AnnotateRWLockReleased(__FILE__, __LINE__, &latch, 1); // cause
}

int main(void) {
    run_both(leave, idle);
}
