/* Lets a Criterion test use racebench as its users do. A helper that cannot do its job fails the
 * test. Whatever they return lives until the test ends.
 *
 *     TestSuite(locks, .init = rb_test_enter, .fini = rb_test_leave);
 *
 *     Test(locks, opposite_orders_deadlock) {
 *         const char *program = BUILD("tests/programs/pthread/lock_order.c", "-O1");
 *         const json_t *report = REPORT(1, "run", "--seeds", "100", program);
 *         cr_assert_not_null(rb_test_finding(report, "deadlock"));
 *     }
 */
#ifndef RB_TESTS_SUPPORT_H
#define RB_TESTS_SUPPORT_H

#include <criterion/criterion.h>
#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Enter a new, empty folder; leave and delete it. */
void rb_test_enter(void);
void rb_test_leave(void);

const char *rb_test_format(const char *format, ...) G_GNUC_PRINTF(1, 2);
const char *rb_test_source(const char *path); /* from the repository's root */
const char *rb_test_command(void);            /* bin/racebench in the build folder */
const char *rb_test_read(const char *path);
const char *rb_test_write(const char *path, const char *text); /* returns the path */
/* `text` with `replacement` in the place of `part`, which must occur in it exactly once. */
const char *rb_test_replace(const char *text, const char *part, const char *replacement);

struct rb_test_process {
    pid_t pid;
    int out_fd;
    int err_fd;
    /* Once it has ended: */
    int status; /* its exit status, or 128 and its signal */
    const char *out;
    const char *err;
    long peak_kib; /* the most memory of it or any one of its children */
};

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Any program, with an empty standard input. */
struct rb_test_process *rb_test_start(const char *const *argv);
struct rb_test_process *rb_test_finish(struct rb_test_process *process);
/* As rb_test_finish, and the exit status must be `status`. */
struct rb_test_process *rb_test_expect(int status, struct rb_test_process *process);

#define START(...) rb_test_start(WORDS(rb_test_command(), __VA_ARGS__))
#define RACEBENCH(status, ...) rb_test_expect(status, START(__VA_ARGS__))
/* Runs a subcommand with --json, and parses what it printed. */
#define REPORT(status, subcommand, ...)                                                            \
    rb_test_parse(RACEBENCH(status, subcommand, "--json", __VA_ARGS__)->out)

/* Compiles a source, then flags, with 'racebench cc -g' or 'racebench c++ -g'. A relative source
 * that is not in the test's folder is taken from the repository. Returns the program's path. */
#define BUILD(...) rb_test_build(WORDS(__VA_ARGS__))
const char *rb_test_build(const char *const *source_and_flags);

/* Skips the test, and says that `what` is not tested, unless there is this: "avx2"; "avx512f";
 * "onednn" in the usual place; "openmp", which is the compiler's own omp.h; "assembly", which is
 * the clang plug-in; or "vectors", which is that or gcc. */
void rb_test_needs(const char *need, const char *what);
bool rb_test_has(const char *need);

const json_t *rb_test_parse(const char *text);

/* The value at a path such as "findings.0.kind", which must exist and be of that type. */
const json_t *rb_test_at(const json_t *json, const char *path);
const char *rb_test_text(const json_t *json, const char *path);
long long rb_test_number(const json_t *json, const char *path);
bool rb_test_flag(const json_t *json, const char *path);
size_t rb_test_length(const json_t *json, const char *path);

/* The report's first finding of that kind, or NULL. */
const json_t *rb_test_finding(const json_t *report, const char *kind);

/* The text of the report's first assumption with that `what`, or NULL. */
const char *rb_test_assumption(const json_t *report, const char *what);

/* All the report's warnings, as one text. */
const char *rb_test_warnings(const json_t *report);

void rb_test_contains(const char *text, const char *part);

#endif
