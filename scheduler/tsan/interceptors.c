/* Where ThreadSanitizer's interceptors and ours meet. */
#include "scheduler/core/cleanup.h"
#include "scheduler/intercept/intercept.h"
#include "scheduler/tsan/tsan.h"
#include "scheduler/worker/start.h"

#include <dlfcn.h>
#include <stdlib.h>

void *rb_tsan_interceptor(const char *name) {
    /* Its setjmp keeps the plain name, and ours is a wrap. */
    if (strstr(name, "setjmp"))
        return dlsym(RTLD_DEFAULT, name);
    char symbol[RB_NAME_SIZE * 2] = "__interceptor_";
    memcpy(symbol + strlen(symbol), name, strnlen(name, RB_NAME_SIZE));
    return dlsym(RTLD_DEFAULT, symbol);
}

/* Its interceptor hands the function to the C library without passing our __cxa_atexit. */
RB_INTERCEPTOR int atexit(void (*function)(void)) {
    if (!rb_controlled)
        return RB_REAL(atexit)(function);
    rb_at_exit((void (*)(void *))function, NULL, NULL);
    return 0;
}
