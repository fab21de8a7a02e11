/* ThreadSanitizer's atexit hands the function to the C library without passing our __cxa_atexit. */
#include "scheduler/intercept/intercept.h"
#include "scheduler/intercept/process/cleanup.h"

#include <stdlib.h>

RB_INTERCEPTOR int atexit(void (*function)(void)) {
    if (!rb_is_controlled())
        return RB_REAL(atexit)(function);
    rb_at_exit((void (*)(void *))function, NULL, NULL);
    return 0;
}
