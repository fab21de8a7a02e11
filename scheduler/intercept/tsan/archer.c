/* Where it is not controlled, a program runs on its own OpenMP library. ThreadSanitizer cannot see
 * the order that libomp makes unless Archer tells it. That lies beside libomp, which does not look
 * there. */
#include "scheduler/base/channel.h"
#include "scheduler/intercept/intercept.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

RB_EXPORT __attribute__((weak)) void *ompt_start_tool(unsigned version, const char *library);
void *ompt_start_tool(unsigned version, const char *library) {
    if (rb_is_controlled())
        return NULL;
    Dl_info caller;
    char real[PATH_MAX], path[PATH_MAX + sizeof "/libarcher.so"];
    void *archer = NULL;
    if (dladdr((void *)RB_CALLER_ADDRESS, &caller) && realpath(caller.dli_fname, real)) {
        *strrchr(real, '/') = '\0';
        snprintf(path, sizeof path, "%s/libarcher.so", real);
        archer = dlopen(path, RTLD_LAZY);
    }
    __typeof__(&ompt_start_tool) start =
        archer ? (__typeof__(start))dlsym(archer, "ompt_start_tool") : NULL;
    if (!start && rb_is_connected())
        rb_warn("there is no libarcher.so beside libomp, so a data race in an OpenMP region may be "
                "false; install it, or leave out '--scheduler threads'");
    return start ? start(version, library) : NULL;
}
