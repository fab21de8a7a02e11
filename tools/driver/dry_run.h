/* Learns what a compiler command would do by asking the compiler (-###), which alone knows every
 * spelling of its options and how it reads response files. */
#ifndef RB_DRY_RUN_H
#define RB_DRY_RUN_H

#include <stdbool.h>
#include <stddef.h>

enum rb_product {
    RB_PRODUCT_NOTHING, /* the command runs no tool: it asks a question, or is wrong */
    RB_PRODUCT_UNLINKED,
    RB_PRODUCT_PARTIAL_LINK, /* -r */
    RB_PRODUCT_SHARED_LIBRARY,
    RB_PRODUCT_EXECUTABLE,
    RB_PRODUCT_STATIC_EXECUTABLE
};

struct rb_dry_run {
    enum rb_product product;
    bool clang;
    char *words; /* an argz vector of every tool's arguments; the caller frees it */
    size_t words_size;
};

/* `command` is NULL-terminated and holds "-###". Returns 0, or why it could not be started. */
int rb_dry_run_compiler(char *const *command, struct rb_dry_run *dry_run);

/* The first of the tools' arguments after `after` (NULL: of all) that starts with `start`. */
const char *rb_dry_run_find(const struct rb_dry_run *dry_run, const char *start, const char *after);

#endif
