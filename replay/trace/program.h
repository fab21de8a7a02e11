/* A program to explore or replay: its command, where it runs, and what it reads. */
#ifndef RB_REPLAY_TRACE_PROGRAM_H
#define RB_REPLAY_TRACE_PROGRAM_H

#include "replay/base/json.h"
#include "replay/base/owned.h"
#include "scheduler/protocol.h"

#define RB_SCENARIOS_FOLDER "lib/racebench/scenarios" /* in the installation */

struct rb_program {
    char **argv;        /* argv[0] is absolute */
    char *directory;    /* absolute */
    char **environment; /* how it differs from the command's: "NAME=VALUE", or "NAME" to unset; or
                           NULL */
    char *scenario; /* with `variant`: one of this installation, or the absolute path of another; or
                       NULL */
    char *variant;
    GBytes *input; /* what each schedule reads as standard input, or NULL */
};

/* The program that a shell would run for `argv`, in the current directory. An ELF file that was not
 * built for racebench is refused, unless an argument names one that was; a script may wrap one too.
 */
struct rb_program *rb_program_find(const char *const *argv, GError **error);

/* The first word of the command that is the path of an executable built for racebench, or NULL.
 * `directory` is where it runs, or NULL for here. */
const char *rb_command_subject(const char *const *argv, const char *directory);

/* A variant, or its build for the real ThreadSanitizer. `arguments` may be NULL. */
struct rb_program *rb_program_of_scenario(const char *scenario, const char *variant, bool tsan,
                                          char *const *arguments, GError **error);

/* Finds on this machine the program that a trace recorded: `replacement` if that is not NULL, a
 * scenario in this installation, anything else at its path. It runs in the recorded directory if
 * that exists, and otherwise in the current one. It keeps the recorded input. */
struct rb_program *rb_program_locate(const struct rb_program *recorded, const char *replacement,
                                     bool tsan, GError **error);

/* Takes a reference to `input`, which may be NULL. */
void rb_program_set_input(struct rb_program *program, GBytes *input);

/* Says on standard error what is about to run. A trace may come from anyone. */
void rb_program_announce(const struct rb_program *program);

struct rb_program *rb_program_copy(const struct rb_program *program);
void rb_program_free(struct rb_program *program);
RB_DEFINE_OWNED(rb_program, rb_program_free)

/* "queue_test" or "ndarray_layout-bug", fit for a file's name. The caller frees it. */
char *rb_program_label(const struct rb_program *program);

/* Adds to its `environment`, where a later setting overrules an earlier one. */
void rb_program_add_setting(struct rb_program *program, const char *setting);

/* The environment in which it runs on its own, and that in which it reads requests and writes
 * replies at those two paths. The caller frees each with g_strfreev. */
char **rb_program_own_environment(const struct rb_program *program);
char **rb_program_environment(const struct rb_program *program, enum rb_rules rules,
                              const char *requests, const char *replies);

/* Its fields, but for the input, lie directly in the object of a trace or a report. */
void rb_program_add_json(const struct rb_program *program, json_t *object);
struct rb_program *rb_program_from_json(struct rb_reader *reader, const json_t *object);

#endif
