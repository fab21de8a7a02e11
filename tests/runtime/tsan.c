/* Lets Criterion run under ThreadSanitizer. */
#include <racebench/annotate.h>

#ifdef RB_THREAD_SANITIZER

#include <stdlib.h>

const char *__tsan_default_options(void);

/* oneDNN and Criterion are not instrumented, so ThreadSanitizer would see their calls of memcpy and
 * free but not the atomics that order them. Our own code, and the ranges that it declares for each
 * kernel, are checked in full. */
const char *__tsan_default_options(void) {
    return "ignore_noninstrumented_modules=1:halt_on_error=1:abort_on_error=1";
}

/* Criterion's sandbox maps its shared memory at 0x2000'0000'0000 + (rand_r() << 24), which is
 * mostly ThreadSanitizer's shadow. This steers it to 0x5500'0000'0000 and up, which on x86-64 is
 * left to the program and lies below the executable. The tests themselves do not call rand_r. */
int rand_r(unsigned *seed) {
    enum { FIRST_FREE = 0x350000, SLOTS = 0x4000 };
    return FIRST_FREE + (int)(++*seed % SLOTS);
}

#endif
