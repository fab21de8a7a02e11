/* Programs seed generators with their ids and hash them, so a replay needs the same ones. They also
 * name temporary files after the process, so schedules that run side by side need different ones.
 * The process's id therefore follows from the schedule's entropy. */
#include "scheduler/intercept/identity.h"

#include "scheduler/intercept/entropy.h"
#include "scheduler/intercept/intercept.h"
#include "scheduler/worker/schedule.h"
#include "scheduler/worker/start.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    THREAD_IDS = 4200000, /* Linux stops at 4,194,304 */
    PROCESS_IDS = 5000000,
    PROCESS_ID_COUNT = 5000000 /* seven digits, as buffers expect */
};

static bool is_in_schedule(void) {
    return rb_controlled && rb_after_snapshot();
}

pid_t rb_process_id(void) {
    return is_in_schedule() ? PROCESS_IDS + (pid_t)(rb_schedule_entropy() % PROCESS_ID_COUNT)
                            : (pid_t)rb_syscall(SYS_getpid);
}

static pid_t id_of(const struct rb_thread *thread) {
    return thread && rb_number(thread) ? THREAD_IDS + (pid_t)rb_number(thread) : rb_process_id();
}

pid_t rb_thread_id(void) {
    return rb_controlled ? id_of(rb_now.thread) : (pid_t)rb_syscall(SYS_gettid);
}

RB_INTERCEPTOR pid_t getpid(void) {
    return rb_process_id();
}

RB_INTERCEPTOR pid_t gettid(void) {
    return rb_thread_id();
}

RB_DEFINE_AS("pthread_gettid_np", pid_t, id_by_handle, pthread_t handle) {
    /* A program that probes for this function finds ours, also before glibc 2.42. */
    pid_t (*real)(pthread_t) = RB_REAL_AS("pthread_gettid_np", id_by_handle);
    if (!rb_controlled)
        return real ? real(handle) : -1;
    const struct rb_thread *thread = rb_thread_of(handle);
    return thread && thread->next.state != RB_THREAD_FINISHED ? id_of(thread) : -1;
}

struct rb_thread *rb_thread_with_id(pid_t id) {
    uint32_t number = (uint32_t)id - THREAD_IDS;
    if (!rb_controlled || !rb_now.thread)
        return NULL;
    if (number == 0 || number >= rb_threads.count)
        return id == getpid() ? rb_threads.all[0] : NULL;
    struct rb_thread *thread = rb_threads.all[number];
    return thread->next.state == RB_THREAD_FINISHED ? NULL : thread;
}

bool rb_is_own_id(pid_t id) {
    return rb_controlled && (id == 0 || rb_thread_with_id(id) || id == getpid());
}

/* Skips `prefix` and an id of ours. Returns whether the path began so. */
static bool skip_id(const char **path, const char *prefix) {
    size_t length = strlen(prefix);
    if (strncmp(*path, prefix, length) != 0)
        return false;
    char *end;
    long id = strtol(*path + length, &end, 10);
    if (id < THREAD_IDS || !rb_is_own_id((pid_t)id))
        return false;
    *path = end;
    return true;
}

/* The kernel's name for a path under /proc that has the program's ids in it. */
static const char *real_path(const char *path) {
    static char translated[RB_PATH_SIZE];
    const char *rest = path;
    if (!is_in_schedule() || !path)
        return path;
    bool process = skip_id(&rest, "/proc/");
    bool thread = skip_id(&rest, process ? "/task/" : "/proc/self/task/");
    if (!process && !thread)
        return path;
    snprintf(translated, sizeof translated, "/proc/%s%s", thread ? "thread-self" : "self", rest);
    return translated;
}

#define MODE_AFTER(flags)                                                                          \
    ({                                                                                             \
        va_list arguments;                                                                         \
        va_start(arguments, flags);                                                                \
        bool creates = (flags)&O_CREAT || ((flags)&O_TMPFILE) == O_TMPFILE;                        \
        mode_t mode = creates ? va_arg(arguments, mode_t) : 0;                                     \
        va_end(arguments);                                                                         \
        mode;                                                                                      \
    })

RB_INTERCEPTOR int open(const char *path, int flags, ...) {
    return RB_REAL(open)(real_path(path), flags, MODE_AFTER(flags));
}

RB_INTERCEPTOR int openat(int folder, const char *path, int flags, ...) {
    return RB_REAL(openat)(folder, real_path(path), flags, MODE_AFTER(flags));
}

RB_INTERCEPTOR FILE *fopen(const char *path, const char *mode) {
    FILE *stream = RB_REAL(fopen)(real_path(path), mode);
    return rb_controlled && *mode == 'r' ? rb_fix_random_stream(stream) : stream;
}

RB_INTERCEPTOR DIR *opendir(const char *path) {
    return RB_REAL(opendir)(real_path(path));
}

RB_INTERCEPTOR ssize_t readlink(const char *path, char *target, size_t size) {
    return RB_REAL(readlink)(real_path(path), target, size);
}

RB_INTERCEPTOR char *realpath(const char *path, char *resolved) {
    return RB_REAL(realpath)(real_path(path), resolved);
}

RB_INTERCEPTOR int access(const char *path, int mode) {
    return RB_REAL(access)(real_path(path), mode);
}

RB_INTERCEPTOR int stat(const char *path, struct stat *status) {
    return RB_REAL(stat)(real_path(path), status);
}

RB_INTERCEPTOR int stat64(const char *path, struct stat64 *status) {
    return RB_REAL(stat64)(real_path(path), status);
}

/* libomp makes a file for each process id, and removes it in a destructor that no schedule runs. */
RB_INTERCEPTOR int shm_open(const char *name, int flags, mode_t mode) {
    int fd = RB_REAL(shm_open)(name, flags, mode);
    if (fd >= 0 && rb_connected() && strstr(name, "__KMP_REGISTERED_LIB_"))
        shm_unlink(name);
    return fd;
}

RB_INTERCEPTOR int open64(const char *path, int flags, ...) __attribute__((alias("open")));
RB_INTERCEPTOR int openat64(int folder, const char *path, int flags, ...)
    __attribute__((alias("openat")));
RB_INTERCEPTOR FILE *fopen64(const char *path, const char *mode) __attribute__((alias("fopen")));
