/* Child processes that cannot outlive the command. No argument passes through a shell. */
#ifndef RB_REPLAY_BASE_SPAWN_H
#define RB_REPLAY_BASE_SPAWN_H

#include "replay/base/error.h"

#include <sys/types.h>

enum { RB_SPAWN_MAX_FDS = 4 };

struct rb_spawn {
    const char *const *argv; /* argv[0] is looked up in PATH unless it has a '/' */
    const char *directory;   /* NULL: ours */
    char **environment;      /* NULL: ours */
    int output_fd;           /* takes its standard output and error; 0: ours */
    int most_milliseconds;   /* after which rb_spawn_capture kills it; 0: no limit */
    /* It shares our standard input and process group, as a debugger must. Otherwise its input is
     * empty, and its own group keeps Ctrl-C from it. */
    bool interactive;
    /* The child gets these as rb_first_private_fd() and the numbers after it. */
    int fds[RB_SPAWN_MAX_FDS];
    size_t fd_count;
};

/* How many descriptors this process and its children may each have open. */
int rb_open_files_limit(void);
/* Where racebench's own descriptors begin in a child. The library works out the same number. */
int rb_first_private_fd(void);

/* Returns the child, for rb_spawn_wait or rb_spawn_kill, or 0 with RB_STATUS_UNABLE. */
pid_t rb_spawn(const struct rb_spawn *spawn, GError **error);

/* Each ends whatever is left of the child's own process group, and returns its wait status.
 * rb_spawn_finish gives the child that long to end by itself, then kills it. */
int rb_spawn_wait(pid_t child);
int rb_spawn_kill(pid_t child);
int rb_spawn_finish(pid_t child, int milliseconds);

/* Waits up to that long for the child to end, and then sets its wait status. It and its group are
 * left for one of the three above. */
bool rb_spawn_has_ended(pid_t child, int milliseconds, int *wait_status);

/* Clears away the ended processes that had left such a group, and came to us as orphans. */
void rb_spawn_reap_orphans(void);

/* rb_spawn_kill for every child that has not been waited for. A signal handler may call it. */
void rb_spawn_kill_all(void);

/* In a forked copy of the command: the original's children are not this one's to end. */
void rb_spawn_disown_all(void);

/* Runs a child to its end. Returns all that it printed, which the caller frees. */
char *rb_spawn_capture(const struct rb_spawn *spawn, int *wait_status, GError **error);

/* The last `limit` bytes of a file that took a child's output. The caller frees them. */
char *rb_read_tail(int fd, size_t limit);

/* "exited with status 2" or "was killed by SIGSEGV". The caller frees it. */
char *rb_describe_exit(int wait_status);
/* The same, and the last line of `output` if it has one. */
char *rb_describe_failure(int wait_status, const char *output);

#endif
