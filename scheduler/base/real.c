#include "scheduler/base/real.h"

#include "scheduler/base/upcalls.h"

#include <dlfcn.h>

void *rb_real_resolve(struct rb_real *real) {
    if ((real->function = rb_detector_interceptor(real->name)))
        return real->function;
    real->function = dlsym(RTLD_NEXT, real->name);
    /* Before glibc 2.36, dlsym finds the condition variables of 2002. */
    if (strncmp(real->name, "pthread_cond_", strlen("pthread_cond_")) == 0 &&
        real->function == dlvsym(RTLD_NEXT, real->name, "GLIBC_2.2.5"))
        real->function = dlvsym(RTLD_NEXT, real->name, "GLIBC_2.3.2");
    return real->function;
}

extern struct rb_real reals_start[] __asm__("__start_rb_real") __attribute__((weak));
extern struct rb_real reals_end[] __asm__("__stop_rb_real") __attribute__((weak));

void rb_real_resolve_all(void) {
    for (struct rb_real *real = reals_start; real != reals_end; real++)
        rb_real_resolve(real);
    dlerror(); /* A C program has no C++ library, and must not hear of that. */
}
