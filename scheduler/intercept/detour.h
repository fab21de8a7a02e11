/* For functions that no C wrapper could pass on, because they return twice, take any number of
 * arguments or look at their caller, and for those that need only be noticed. */
#ifndef RB_INTERCEPT_DETOUR_H
#define RB_INTERCEPT_DETOUR_H

#include "scheduler/intercept/intercept.h"

struct rb_detoured_call {
    const char *name;
    void *first_argument;
    uintptr_t caller;
    void *target; /* the real function, unless the observer names another */
};

/* Defines `symbol`, which calls `observe(struct rb_detoured_call *)` and then jumps to the target
 * with the stack and the integer arguments that it was given. */
#define RB_DETOUR(symbol, observe)                                                                 \
    static __attribute__((used)) void *target_of_##symbol(void *first, uintptr_t returns_to) {     \
        struct rb_detoured_call call = {#symbol, first, returns_to - 1,                            \
                                        (void *)RB_REAL_AS(#symbol, rb_detour)};                   \
        observe(&call);                                                                            \
        return call.target;                                                                        \
    }                                                                                              \
    RB_STUB(RB_BINDING, symbol, RB_JUMP_BY(target_of_##symbol));

static inline const char *rb_caller_name(const struct rb_detoured_call *call) {
    return rb_module_name(rb_site_at(call->caller));
}

#endif
