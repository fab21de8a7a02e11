/* Lets Criterion run under ThreadSanitizer. */
#include <racebench/annotate.h>

#ifdef RB_THREAD_SANITIZER

#include <stdlib.h>

const char *__tsan_default_options(void);
const char *__tsan_default_suppressions(void);

const char *__tsan_default_options(void) {
    return "halt_on_error=1:abort_on_error=1";
}

/* oneDNN and libomp are not instrumented, so ThreadSanitizer would see their calls of memcpy and
 * free but not the atomics that order them. ignore_noninstrumented_modules would hide our own such
 * calls too. */
const char *__tsan_default_suppressions(void) {
    return "called_from_lib:libdnnl.so\ncalled_from_lib:libomp.so";
}

/* Criterion's sandbox maps its shared memory at 0x2000'0000'0000 + (rand_r() << 24), which is
 * mostly ThreadSanitizer's shadow. This steers it to 0x5500'0000'0000 and up, which on x86-64 is
 * left to the program and lies below the executable. The tests themselves do not call rand_r. */
int rand_r(unsigned *seed) {
    enum { FIRST_FREE = 0x350000, SLOTS = 0x4000 };
    return FIRST_FREE + (int)(++*seed % SLOTS);
}

#endif
