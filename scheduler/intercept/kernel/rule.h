/* What racebench does about a system call. calls.def has a rule for each that it knows. */
#ifndef RB_INTERCEPT_KERNEL_RULE_H
#define RB_INTERCEPT_KERNEL_RULE_H

#include "scheduler/intercept/intercept.h"

/* What a call leaves in its process, which restore isolation would have to undo. */
enum rb_effect {
    RB_LASTING,  /* what nothing undoes */
    RB_HARMLESS, /* only its output, if it has any */
    RB_FILLS_PIECES,
    RB_FILLS_MESSAGE,
    RB_FILLS_OPTION,
    RB_OPENS,      /* the descriptor that it returns */
    RB_OPENS_PAIR, /* two, at its output */
    RB_CHANGES_DESCRIPTOR,
    RB_REPLACES_DESCRIPTOR,
    RB_MAPS,
    RB_REMAPS,
    RB_CHANGES_MAPPING,
    RB_SETS_ACTION,
    RB_SETS_MASK,
    RB_BY_COMMAND /* one of those, as its arguments say */
};

struct rb_call_rule {
    enum rb_effect effect;
    /* Arguments are counted from 1, so that 0 is none. Without a count, an output is small. */
    struct {
        uint8_t argument, count, unit;
    } output;
    /* At most one of these. Without a handler the kernel gets the call. */
    rb_handler *scheduled;
    rb_handler *controlled; /* it serves hidden callers too */
    struct rb_path_argument paths[2];
};

enum { RB_SYSTEM_CALLS = 512 };
extern const struct rb_call_rule rb_call_rules[RB_SYSTEM_CALLS];

static inline const struct rb_call_rule *rb_rule_of(long number) {
    static const struct rb_call_rule unknown;
    return (size_t)number < RB_SYSTEM_CALLS ? &rb_call_rules[number] : &unknown;
}

/* Returns false if the call is to be passed on, and else stores what the C library would return. */
bool rb_is_handled(long number, const long a[6], uintptr_t caller, long *result);

/* Makes the call, with its handler if it has one. Returns as the C library would. */
long rb_make_call(long number, const long a[6], uintptr_t caller);

/* patch.c: sends the C library's own calls on files, descriptors and children there too. */
void rb_patch_c_library(void);

/* Every argument is an integer or a pointer, so one signature serves all; the system call ignores
 * those that the function lacks. `...` gives the call's arguments. */
#define RB_ENTRY(name, number, ...)                                                                \
    RB_DEFINE_AS(#name, long, libc_##name, long a, long b, long c, long d, long e, long f,         \
                 long g) {                                                                         \
        long result;                                                                               \
        if (rb_is_handled(number, (const long[6]){__VA_ARGS__}, RB_CALLER_ADDRESS, &result))       \
            return result;                                                                         \
        return RB_REAL_AS(#name, libc_##name)(a, b, c, d, e, f, g);                                \
    }

#endif
