#include "tools/driver/driver.h"

#include "driver_flags.h"
#include "tools/driver/dry_run.h"

#include <argz.h>
#include <ctype.h>
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wordexp.h>

enum { WRONG_USAGE = 2, CANNOT_DO = 3 };

/* Set for the compiler, to catch one that is this driver again. */
#define NESTING_VARIABLE "RACEBENCH_DRIVING"

/* A row of cmake/Flags.cmake: NULL-terminated entries for each family of compilers. */
struct row {
    const char *const *clang;
    const char *const *gcc;
};
#define ENTRIES(...) ((const char *const[]){__VA_ARGS__})
#define ROW(name)                                                                                  \
    { ENTRIES(RB_FLAGS_##name##_Clang), ENTRIES(RB_FLAGS_##name##_GNU) }

struct linking {
    struct row library, link, shared, executable;
};

static const struct row default_row = ROW(DEFAULT), compile_row = ROW(COMPILE),
                        partial_row = ROW(PARTIAL);
static const struct linking own_linking = {ROW(LIBRARY), ROW(LINK), ROW(SHARED), ROW(EXECUTABLE)};
static const struct linking tsan_linking = {ROW(TSAN_LIBRARY), ROW(TSAN_LINK), ROW(TSAN_SHARED),
                                            ROW(TSAN_EXECUTABLE)};

static const struct {
    const char *variable, *fallback;
} compilers[] = {
    [RB_C] = {"RACEBENCH_CC", RB_DEFAULT_CC},
    [RB_CXX] = {"RACEBENCH_CXX", RB_DEFAULT_CXX},
};

/* An argz vector. */
struct words {
    char *text;
    size_t size;
};

struct job {
    struct words compiler, arguments;
    bool tsan;
    char prefix[PATH_MAX];
    struct rb_dry_run dry_run;
};

static void check_memory(bool failed) {
    if (failed)
        errx(CANNOT_DO, "out of memory");
}

static void add(struct words *words, const char *word) {
    check_memory(argz_add(&words->text, &words->size, word));
}

static void add_all(struct words *words, const struct words *more) {
    check_memory(argz_append(&words->text, &words->size, more->text, more->size));
}

static char **vector_of(const struct words *words) {
    char **vector = calloc(argz_count(words->text, words->size) + 1, sizeof *vector);
    check_memory(!vector);
    argz_extract(words->text, words->size, vector);
    return vector;
}

/* The variable may hold several words, as make's CC does: "ccache gcc". */
static void choose_compiler(struct job *job, enum rb_language language) {
    const char *variable = compilers[language].variable, *choice = getenv(variable);
    if (getenv(NESTING_VARIABLE))
        errx(WRONG_USAGE, "%s leads back to racebench; set it to clang or gcc", variable);
    setenv(NESTING_VARIABLE, "1", 1);
    if (!choice || !*choice) {
        add(&job->compiler, compilers[language].fallback);
        return;
    }
    wordexp_t split;
    if (wordexp(choice, &split, WRDE_NOCMD) || !split.we_wordc)
        errx(WRONG_USAGE, "%s is '%s', which is no command; set it to clang or gcc", variable,
             choice);
    for (size_t i = 0; i < split.we_wordc; i++)
        add(&job->compiler, split.we_wordv[i]);
    wordfree(&split);
}

static void find_prefix(struct job *job) {
    if (!realpath("/proc/self/exe", job->prefix))
        err(CANNOT_DO, "cannot find racebench's own folder through /proc/self/exe");
    for (int level = 0; level < 2; level++)
        *strrchr(job->prefix, '/') = '\0';
}

static void ask_compiler(struct job *job, enum rb_language language) {
    struct words command = {0};
    add_all(&command, &job->compiler);
    add(&command, "-###");
    add_all(&command, &job->arguments);
    char **vector = vector_of(&command);
    int error = rb_dry_run_compiler(vector, &job->dry_run);
    free(vector);
    free(command.text);
    if (error)
        errx(CANNOT_DO, "cannot run the compiler '%s': %s; install it, or name another in %s",
             job->compiler.text, strerror(error), compilers[language].variable);
}

static void check_job(const struct job *job, enum rb_language language) {
    if (job->dry_run.product == RB_PRODUCT_STATIC_EXECUTABLE)
        errx(WRONG_USAGE, "a static executable cannot be controlled, since racebench stands "
                          "between the program and a shared libc; link without -static");
    if (job->tsan && !job->dry_run.clang)
        errx(CANNOT_DO, "--tsan needs clang, which '%s' is not; name it in %s", job->compiler.text,
             compilers[language].variable);
#ifndef RB_HAVE_TSAN
    if (job->tsan)
        errx(CANNOT_DO, "this racebench has no --tsan; build it with clang and its "
                        "ThreadSanitizer runtime (Debian: libclang-rt-dev)");
#endif
    for (const char *flag = NULL; (flag = rb_dry_run_find(&job->dry_run, "-fsanitize=", flag));)
        if (strcmp(flag, "-fsanitize=thread") != 0) {
            warnx("building without the sanitizers that -fsanitize names, whose runtimes cannot "
                  "share a program with racebench's; drop the flag to silence this");
            break;
        }
}

static void add_row(struct words *command, const struct job *job, const struct row *row) {
    for (const char *const *entry = job->dry_run.clang ? row->clang : row->gcc; *entry; entry++) {
        /* clang 14 refuses an -mllvm option that is given twice. */
        const char *second = strchr(*entry, ' ');
        if (second && !strncmp(*entry, "-mllvm", second - *entry) &&
            rb_dry_run_find(&job->dry_run, second + 1, NULL))
            continue;
        struct words flags = {0};
        unsigned replaced = 0;
        check_memory(argz_create_sep(*entry, ' ', &flags.text, &flags.size));
        check_memory(argz_replace(&flags.text, &flags.size, "%prefix%", job->prefix, &replaced));
        add_all(command, &flags);
        free(flags.text);
    }
}

/* Which of our flags matter depends on the inputs, and -Werror must not stumble on the rest. */
static void add_quietly(struct words *command, const struct job *job, const struct row *row) {
    if (job->dry_run.clang)
        add(command, "--start-no-unused-arguments");
    add_row(command, job, row);
    if (job->dry_run.clang)
        add(command, "--end-no-unused-arguments");
}

/* The plug-in is named after the one installation of clang that it fits. */
static void add_plugin(struct words *command, const struct job *job) {
    const char *option = rb_dry_run_find(&job->dry_run, "-resource-dir", NULL);
    const char *folder = option ? rb_dry_run_find(&job->dry_run, "", option) : NULL;
    if (!folder)
        return;
    char *flag = NULL;
    int length = asprintf(&flag, "-fpass-plugin=%s/lib/racebench/plugin%s.so", job->prefix, folder);
    check_memory(length < 0);
    char *end = flag + length - strlen(".so");
    for (char *at = end - strlen(folder); at < end; at++)
        *at = isalnum((unsigned char)*at) ? *at : '_';
    if (access(strchr(flag, '=') + 1, R_OK) == 0) {
        add(command, "--start-no-unused-arguments");
        add(command, flag);
        add(command, "--end-no-unused-arguments");
    }
    free(flag);
}

static void add_instrumented_arguments(struct words *command, const struct job *job) {
    const struct linking *linking = job->tsan ? &tsan_linking : &own_linking;
    bool executable = job->dry_run.product == RB_PRODUCT_EXECUTABLE;
    add_quietly(command, job, &default_row);
    if (executable)
        add_row(command, job, &linking->library);
    add_all(command, &job->arguments);
    if (job->dry_run.product == RB_PRODUCT_PARTIAL_LINK) {
        add_quietly(command, job, &partial_row);
    } else if (job->dry_run.product != RB_PRODUCT_UNLINKED) {
        add_quietly(command, job, &linking->link);
        add_quietly(command, job, executable ? &linking->executable : &linking->shared);
    }
    add_quietly(command, job, &compile_row);
    add_plugin(command, job);
}

void rb_drive_compiler(enum rb_language language, char *const *arguments) {
    static struct job job;
    for (; *arguments; arguments++) {
        if (!strcmp(*arguments, "--tsan"))
            job.tsan = true;
        else
            add(&job.arguments, *arguments);
    }
    choose_compiler(&job, language);
    find_prefix(&job);
    ask_compiler(&job, language);

    struct words command = {0};
    add_all(&command, &job.compiler);
    if (job.dry_run.product == RB_PRODUCT_NOTHING) {
        add_all(&command, &job.arguments);
    } else {
        check_job(&job, language);
        add_instrumented_arguments(&command, &job);
    }
    execvp(command.text, vector_of(&command));
    err(CANNOT_DO, "cannot run the compiler '%s'", command.text);
}
