/* Part of <racebench/criterion.h>: Criterion's worker, which starts racebench and reports. */
#ifndef RACEBENCH_INTERNAL_CRITERION_OUTSIDE_H
#define RACEBENCH_INTERNAL_CRITERION_OUTSIDE_H

#include <racebench/internal/criterion_inside.h>

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

enum { RB_CRITERION_REPORT_SIZE = 64 * 1024, RB_CRITERION_MAX_OPTIONS = 64 };

/* glibc hides these two under -std=c11. */
#ifndef __USE_XOPEN2K
ssize_t readlink(const char *path, char *buffer, size_t size);
int unsetenv(const char *name);
#endif

/* Becomes racebench, or says why not. */
static inline void rb_criterion_exec(unsigned long seeds) {
    const char *command = getenv("RACEBENCH"), *options = getenv("RACEBENCH_OPTIONS");
    wordexp_t split;
    if (wordexp(options ? options : "", &split, WRDE_NOCMD) ||
        split.we_wordc > RB_CRITERION_MAX_OPTIONS) {
        fprintf(stderr, "RACEBENCH_OPTIONS is '%s'; give at most %d words, quoted as in a shell",
                options, RB_CRITERION_MAX_OPTIONS);
        return;
    }
    static char program[4096];
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0) {
        perror("cannot find this program through /proc/self/exe");
        return;
    }
    char count[24];
    snprintf(count, sizeof count, "%lu", seeds);

    const char *words[RB_CRITERION_MAX_OPTIONS + 9] = {command && *command ? command : "racebench",
                                                       "run", "--seeds", count};
    size_t size = 4;
    for (size_t i = 0; i < split.we_wordc; i++)
        words[size++] = split.we_wordv[i];
    words[size++] = "--";
    words[size++] = program;
    words[size++] = RB_CRITERION_OPTION;
    words[size] = criterion_current_test->data->identifier_;

    /* With this variable, the program would take itself for one of Criterion's workers. */
    unsetenv("BXFI_MAP");
    execvp(words[0], (char *const *)(void *)words);
    fprintf(stderr, "cannot run '%s': %s; put racebench on the PATH, or its path in RACEBENCH",
            words[0], strerror(errno));
}

/* Explores the current test. Returns whether nothing was found; `report` gets the first
 * RB_CRITERION_REPORT_SIZE bytes of what racebench said. */
static inline bool rb_criterion_run(unsigned long seeds, char *report) {
    if (criterion_current_test->data->kind_ != CR_TEST_NORMAL) {
        snprintf(report, RB_CRITERION_REPORT_SIZE,
                 "rb_explore cannot pass on a test's parameter; write a Test for each value");
        return false;
    }
    int ends[2];
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child < 0) {
        snprintf(report, RB_CRITERION_REPORT_SIZE, "cannot start racebench: %s", strerror(errno));
        return false;
    }
    if (child == 0) {
        /* Criterion kills a worker that takes too long. */
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        close(ends[0]);
        close(ends[1]);
        rb_criterion_exec(seeds);
        _exit(3);
    }
    close(ends[1]);
    char surplus[4096];
    for (size_t size = 0;;) {
        size_t room = RB_CRITERION_REPORT_SIZE - 1 - size;
        ssize_t got = read(ends[0], room ? report + size : surplus, room ? room : sizeof surplus);
        if (got == 0 || (got < 0 && errno != EINTR))
            break;
        if (got > 0 && room)
            size += (size_t)got;
    }
    close(ends[0]);
    int status = -1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0;
}

static inline void rb_criterion_conclude(bool passed, const char *report, const char *file,
                                         unsigned line) {
    if (passed) {
        cr_log_info("%s", report);
        cri_asserts_passed_incr();
        return;
    }
    struct criterion_assert_stats failure = {report, false, line, file, NULL};
    criterion_send_assert(&failure);
}

#endif
