/* What must be settled before ThreadSanitizer starts, which is before anything else does. */
#include "scheduler/base/system.h"

#include <sys/auxv.h>
#include <sys/personality.h>

/* The loader's pointer to argc, which the arguments and the environment follow. */
extern void *stack_end __asm__("__libc_stack_end");

static bool is_started_by_racebench(char **environment) {
    static const char setting[] = RB_REQUESTS_VARIABLE "=";
    while (*environment && strncmp(*environment, setting, sizeof setting - 1) != 0)
        environment++;
    return *environment != NULL;
}

/* ThreadSanitizer maps large blocks wherever the kernel says, and programs and strategies hash
 * addresses; clang 14's also cannot start where they are very random. A container may forbid this,
 * and then the program runs as it is. */
static void start_again_at_fixed_addresses(char **arguments, char **environment) {
    long persona = rb_syscall(SYS_personality, UINT32_MAX);
    if (persona >= 0 && !(persona & ADDR_NO_RANDOMIZE) && !getauxval(AT_SECURE) &&
        rb_syscall(SYS_personality, persona | ADDR_NO_RANDOMIZE) >= 0)
        rb_syscall(SYS_execve, getauxval(AT_EXECFN), arguments, environment);
}

/* TSAN_OPTIONS overrules these. */
RB_EXPORT const char *__tsan_default_options(void);
const char *__tsan_default_options(void) {
    char **arguments = (char **)stack_end + 1;
    char **environment = arguments + *(int *)stack_end + 1;
    if (!is_started_by_racebench(environment))
        return "";
    start_again_at_fixed_addresses(arguments, environment);
    /* The command names the frames, and tells findings apart. The symboliser's timer would take a
     * lock that a fork could inherit. */
    return "symbolize=0 flush_symbolizer_ms=0 suppress_equal_addresses=0 atexit_sleep_ms=0";
}
