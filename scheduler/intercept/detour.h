/* For functions that no C wrapper could pass on, because they return twice, take any number of
 * arguments or look at their caller, and for those that need only be noticed. */
#ifndef RB_INTERCEPT_DETOUR_H
#define RB_INTERCEPT_DETOUR_H

#include "scheduler/intercept/intercept.h"

struct rb_call {
    const char *name;
    void *first_argument;
    uintptr_t caller;
    void *target; /* the real function, unless the observer names another */
};

void rb_detour(void);

/* Defines `symbol`, which calls `observe(struct rb_call *)` and then jumps to the target with the
 * stack and the integer arguments that it was given. */
#define RB_DETOUR(symbol, observe)                                                                 \
    static __attribute__((used)) void *target_of_##symbol(void *first, uintptr_t returns_to) {     \
        struct rb_call call = {#symbol, first, returns_to - 1,                                     \
                               (void *)RB_REAL_AS(#symbol, rb_detour)};                            \
        observe(&call);                                                                            \
        return call.target;                                                                        \
    }                                                                                              \
    __asm__(".pushsection .text\n" RB_ASM_INTERCEPTOR #symbol "\n"                                 \
            ".type " #symbol ", @function\n" #symbol ":\n"                                         \
            "    mov $target_of_" #symbol ", %r11d\n"                                              \
            "    jmp rb_detour\n"                                                                  \
            ".size " #symbol ", . - " #symbol "\n"                                                 \
            ".popsection\n");

static inline const char *rb_caller_name(const struct rb_call *call) {
    return rb_module_name(rb_site_at(call->caller));
}

#endif
