/* The ways in which a program ends, well or badly. */
#include "scheduler/intercept/process/cleanup.h"
#include "scheduler/intercept/process/life.h"
#include "scheduler/intercept/process/signal.h"

#include <stdlib.h>
#include <unistd.h>

/* Whether to keep a handler. A prebuilt library's is dropped: nothing would see what it does, and
 * oneDNN's would unmap its kernels in every schedule. */
static bool is_watched(const void *module) {
    return !module || !rb_is_prebuilt(rb_site_at((uintptr_t)module));
}

RB_DEFINE_AS("__cxa_atexit", int, at_exit, void (*function)(void *), void *argument, void *module) {
    if (!rb_is_controlled())
        return RB_REAL_AS("__cxa_atexit", at_exit)(function, argument, module);
    if (is_watched(module))
        rb_at_exit(function, argument, module);
    return 0;
}

RB_INTERCEPTOR int on_exit(void (*function)(int, void *), void *argument) {
    if (!rb_is_controlled())
        return RB_REAL(on_exit)(function, argument);
    if (is_watched((const void *)function))
        rb_on_exit(function, argument);
    return 0;
}

RB_DEFINE_AS("__cxa_at_quick_exit", int, add_quick_handler, void (*function)(void *),
             void *module) {
    if (!rb_is_controlled())
        return RB_REAL_AS("__cxa_at_quick_exit", add_quick_handler)(function, module);
    if (is_watched(module))
        rb_at_quick_exit(function);
    return 0;
}

RB_DEFINE_AS("__cxa_finalize", void, finalize, void *module) {
    if (rb_is_controlled())
        rb_run_exit_handlers(module, 0);
    else
        RB_REAL_AS("__cxa_finalize", finalize)(module);
}

RB_DEFINE_AS("__cxa_thread_atexit_impl", int, at_thread_exit, void (*function)(void *),
             void *argument, void *module) {
    if (!rb_is_controlled())
        return RB_REAL_AS("__cxa_thread_atexit_impl", at_thread_exit)(function, argument, module);
    rb_pin_library(module);
    rb_at_thread_exit(function, argument);
    return 0;
}

RB_INTERCEPTOR void exit(int status) {
    if (rb_self)
        rb_exit_program(status, RB_CALLER);
    RB_REAL(exit)(status);
    __builtin_unreachable();
}

RB_INTERCEPTOR void quick_exit(int status) {
    rb_run_quick_exit_handlers();
    if (rb_is_controlled() && rb_in_schedule_process())
        rb_end_program(status, RB_CALLER);
    RB_REAL(quick_exit)(status);
    __builtin_unreachable();
}

RB_INTERCEPTOR void _exit(int status) {
    if (rb_in_schedule_process())
        rb_end_program(status, RB_CALLER);
    RB_REAL(_exit)(status);
    __builtin_unreachable();
}

RB_ALIAS(_Exit, _exit);

long rb_exit_group(const struct rb_system_call *call) {
    rb_end_program((int)call->a[0], call->site);
}

/* The handler of SIGABRT may jump out. If it ends the program instead, this is still the cause. */
static void prepare_to_abort(struct rb_fault_note fault) {
    struct rb_thread *self = rb_self;
    if (self && rb_controls_world() && rb_has_handler(SIGABRT) && !self->signals.fault)
        rb_run_fault_handler(&fault, &(siginfo_t){.si_signo = SIGABRT, .si_code = SI_TKILL},
                             &(ucontext_t){0});
    rb_prepare_to_die(SIGABRT);
}

RB_INTERCEPTOR void abort(void) {
    if (rb_in_schedule_process()) {
        struct rb_fault_note fault = {SIGABRT, RB_CALLER, rb_calls.context, "aborts",
                                      "abort was called"};
        prepare_to_abort(fault);
        rb_crash(&fault);
    }
    RB_REAL(abort)();
    __builtin_unreachable();
}

RB_DEFINE_AS("__assert_fail", void, assert_fail, const char *condition, const char *file,
             unsigned line, const char *function) {
    /* A death test looks for the C library's words. */
    if (rb_own_member && rb_is_controlled())
        dprintf(STDERR_FILENO, "%s: %s:%u: %s: Assertion `%s' failed.\n",
                program_invocation_short_name, file, line, function, condition);
    if (rb_in_schedule_process())
        rb_fail(RB_ASSERTION, RB_CALLER, "fails the assertion", "assertion failed: %s", condition);
    RB_REAL_AS("__assert_fail", assert_fail)(condition, file, line, function);
}
