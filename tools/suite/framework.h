/* Test frameworks: telling them by their program, listing its cases, and running one alone. */
#ifndef RB_SUITE_FRAMEWORK_H
#define RB_SUITE_FRAMEWORK_H

#include "replay/trace/program.h"

struct rb_case {
    char *name;
    const char *skipped; /* static: why it is not to be run; or NULL */
    bool is_marked;      /* the list has a remark on it */
};

/* Adds a case to an array that owns them, and returns it. */
struct rb_case *rb_add_case(GPtrArray *cases, const char *name, const char *skipped);

/* What a program has said when it was asked for its cases. */
struct rb_listing {
    const char *output;
    const char *file; /* the text of the file that it was to write, or NULL if it wrote none */
};

struct rb_framework {
    const char *name;
    /* A program has the framework if its file holds either text. They are those of messages and
     * options, which stripping leaves, or the name of its shared library. */
    const char *marks[2];

    /* The arguments that make it list. One that ends with '=' or ':' gets the path of the file. */
    const char *list[3];
    /* Returns false if that is no list of this framework's. */
    bool (*read_list)(const struct rb_listing *listing, GPtrArray *cases);
    bool lists_all; /* whatever its other arguments select */

    /* An argument that selects by name begins with this; "" if it is the bare name. */
    const char *selector;
    /* Adds the arguments that run only the case at `index`. */
    void (*select)(const GPtrArray *cases, guint index, GStrvBuilder *arguments);
    const char *setting; /* "NAME=VALUE" for the environment of each case, or NULL */

    /* How one case says that it has skipped itself; each may be 0. */
    int skip_status;
    const char *skip_pattern;
};

extern const struct rb_framework rb_googletest, rb_catch2_v2, rb_catch2_v3, rb_doctest,
    rb_criterion, rb_acutest, rb_tinytest, rb_libuv_runner;

/* That of the executable, or NULL. */
const struct rb_framework *rb_framework_of(const char *path);

/* Runs the program natively, for its cases (struct rb_case). Returns NULL with no error if it ends
 * well and lists nothing, as one does that is linked with a framework and does not use it. */
GPtrArray *rb_list_cases(const struct rb_framework *framework, const struct rb_program *program,
                         GError **error);

/* The name of the case that this argument would select exactly, without its escapes; or NULL if it
 * is no selector. The caller frees it. */
char *rb_selected_name(const struct rb_framework *framework, const char *argument);

#endif
