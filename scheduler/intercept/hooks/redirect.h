/* Library functions whose use of memory counts as their caller's, and that need no link flag: as an
 * instrumented file is loaded, its imports of them are pointed at ours. So a program may have its
 * own function of such a name, and one that lacks the library links as it always did. */
#ifndef RB_INTERCEPT_HOOKS_REDIRECT_H
#define RB_INTERCEPT_HOOKS_REDIRECT_H

#include "scheduler/intercept/intercept.h"

#include <stdarg.h>

void rb_redirect_calls(const struct rb_module *module);

struct rb_redirect {
    const char *name;
    void *ours;
    void *original; /* once a file has imported it */
} __attribute__((aligned(32)));

#define RB_REDIRECT(type, name, ...)                                                               \
    static type ours_##name(__VA_ARGS__);                                                          \
    static struct rb_redirect redirect_##name                                                      \
        __attribute__((section("rb_redirect"), used)) = {#name, (void *)ours_##name, NULL};        \
    static type ours_##name(__VA_ARGS__)
#define RB_ORIGINAL(name) ((__typeof__(&ours_##name))redirect_##name.original)

/* format.c: printf's reading of a format, and of the strings that it prints. */
void rb_read_format(uintptr_t caller, const char *format, va_list arguments);

#endif
