#include "replay/base/spawn.h"

#include "scheduler/protocol.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_CHILDREN = 512 }; /* twice the most --jobs */

/* Those that have not been waited for, with 0 in the free places. A signal handler reads it. */
static volatile pid_t children[MAX_CHILDREN];

static volatile pid_t *place_of(pid_t child) {
    for (size_t i = 0; i < MAX_CHILDREN; i++)
        if (children[i] == child)
            return &children[i];
    return NULL;
}

static void replace_child(pid_t before, pid_t after) {
    volatile pid_t *place = place_of(before);
    if (place != NULL)
        *place = after;
}

int rb_open_files_limit(void) {
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &limit);
    return (int)MIN(limit.rlim_cur, INT_MAX);
}

int rb_first_private_fd(void) {
    return MIN(RB_FIRST_PRIVATE_FD, rb_open_files_limit() - RB_PRIVATE_FDS);
}

struct child_setup {
    pid_t parent;
    bool own_group;
};

static void set_up_child(void *data) {
    const struct child_setup *setup = data;
    if (setup->own_group)
        setpgid(0, 0);
    (void)signal(SIGPIPE, SIG_DFL);
    (void)signal(SIGXFSZ, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != setup->parent)
        _exit(RB_STATUS_UNABLE);
}

pid_t rb_spawn(const struct rb_spawn *spawn, GError **error) {
    /* Orphans come to us, so that they are gone when we are and leave no zombie in a container. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    (void)signal(SIGCHLD, SIG_DFL);

    int targets[RB_SPAWN_MAX_FDS];
    for (int i = 0; i < RB_SPAWN_MAX_FDS; i++)
        targets[i] = rb_first_private_fd() + i;
    GSpawnFlags flags =
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH |
        (spawn->interactive ? G_SPAWN_CHILD_INHERITS_STDIN : G_SPAWN_STDIN_FROM_DEV_NULL);
    int output = spawn->output_fd > 0 ? spawn->output_fd : -1;
    struct child_setup setup = {.parent = getpid(), .own_group = !spawn->interactive};
    g_autoptr(GError) cause = NULL;
    pid_t child = 0;
    if (!g_spawn_async_with_pipes_and_fds(
            spawn->directory, spawn->argv, (const char *const *)spawn->environment, flags,
            set_up_child, &setup, -1, output, output, spawn->fds, targets, spawn->fd_count, &child,
            NULL, NULL, NULL, &cause)) {
        rb_fail(error, RB_STATUS_UNABLE, "cannot start %s: %s", spawn->argv[0], cause->message);
        return 0;
    }
    replace_child(0, child);
    return child;
}

void rb_spawn_reap_orphans(void) {
    for (siginfo_t ending = {0}; waitid(P_ALL, 0, &ending, WEXITED | WNOHANG | WNOWAIT) == 0 &&
                                 ending.si_pid != 0 && place_of(ending.si_pid) == NULL;)
        waitpid(ending.si_pid, NULL, 0);
}

int rb_spawn_wait(pid_t child) {
    /* Left unreaped, the child keeps its group's number from being reused before the kill. */
    siginfo_t ending;
    TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)child, &ending, WEXITED | WNOWAIT));
    kill(-child, SIGKILL);
    replace_child(child, 0);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    while (TEMP_FAILURE_RETRY(waitpid(-child, NULL, 0)) > 0)
        continue;
    return status;
}

int rb_spawn_kill(pid_t child) {
    kill(child, SIGKILL);
    return rb_spawn_wait(child);
}

bool rb_spawn_has_ended(pid_t child, int milliseconds, int *wait_status) {
    for (int waited = 0; waited < milliseconds; waited++) {
        siginfo_t ending = {0};
        if (waitid(P_PID, (id_t)child, &ending, WEXITED | WNOWAIT | WNOHANG) != 0 ||
            ending.si_pid != 0) {
            *wait_status =
                ending.si_code == CLD_EXITED ? W_EXITCODE(ending.si_status, 0) : ending.si_status;
            return true;
        }
        g_usleep(1000);
    }
    return false;
}

int rb_spawn_finish(pid_t child, int milliseconds) {
    rb_spawn_has_ended(child, milliseconds, &(int){0});
    return rb_spawn_kill(child);
}

void rb_spawn_kill_all(void) {
    for (size_t i = 0; i < MAX_CHILDREN; i++)
        if (children[i] != 0)
            rb_spawn_kill(children[i]);
}

void rb_spawn_disown_all(void) {
    for (size_t i = 0; i < MAX_CHILDREN; i++)
        children[i] = 0;
}

char *rb_spawn_capture(const struct rb_spawn *spawn, int *wait_status, GError **error) {
    struct rb_spawn captured = *spawn;
    captured.output_fd = memfd_create("output", MFD_CLOEXEC);
    if (captured.output_fd < 0) {
        rb_fail(error, RB_STATUS_UNABLE, "cannot start %s: %s", spawn->argv[0], g_strerror(errno));
        return NULL;
    }
    char *output = NULL;
    pid_t child = rb_spawn(&captured, error);
    if (child != 0) {
        *wait_status = spawn->most_milliseconds > 0
                           ? rb_spawn_finish(child, spawn->most_milliseconds)
                           : rb_spawn_wait(child);
        output = rb_read_tail(captured.output_fd, SIZE_MAX);
    }
    close(captured.output_fd);
    return output;
}

char *rb_read_tail(int fd, size_t limit) {
    off_t end = lseek(fd, 0, SEEK_END);
    size_t size = end > 0 ? MIN((size_t)end, limit) : 0;
    char *text = g_malloc(size + 1);
    ssize_t got = pread(fd, text, size, end - (off_t)size);
    text[MAX(got, 0)] = '\0';
    return text;
}

char *rb_describe_exit(int wait_status) {
    if (WIFEXITED(wait_status))
        return g_strdup_printf("exited with status %d", WEXITSTATUS(wait_status));
    const char *name = sigabbrev_np(WTERMSIG(wait_status));
    return name != NULL ? g_strdup_printf("was killed by SIG%s", name)
                        : g_strdup_printf("was killed by signal %d", WTERMSIG(wait_status));
}

char *rb_describe_failure(int wait_status, const char *output) {
    enum { LONGEST_LINE = 300 };
    g_autofree char *ending = rb_describe_exit(wait_status);
    g_autofree char *text = g_strstrip(g_strdup(output));
    const char *newline = strrchr(text, '\n');
    if (*text == '\0')
        return g_steal_pointer(&ending);
    return g_strdup_printf("%s after printing \"%.*s\"", ending, LONGEST_LINE,
                           newline != NULL ? newline + 1 : text);
}
