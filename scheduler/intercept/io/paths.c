/* The paths that mean something else under a schedule: the random devices, and those under /proc
 * that have the program's ids in them. */
#include "scheduler/intercept/io/io.h"
#include "scheduler/intercept/process/identity.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

bool rb_is_random_device(const struct stat *status) {
    return S_ISCHR(status->st_mode) &&
           (status->st_rdev == makedev(1, 8) || status->st_rdev == makedev(1, 9));
}

static ssize_t read_stream(void *device RB_UNUSED, char *buffer, size_t size) {
    rb_fill_with_entropy(buffer, size);
    return (ssize_t)size;
}

static int close_stream(void *device) {
    return fclose(device);
}

/* The C library reads a stream's descriptor by a call that cannot be intercepted. */
static FILE *fix_random_stream(FILE *stream) {
    struct stat status;
    if (!stream || rb_syscall(SYS_fstat, fileno(stream), &status) < 0 ||
        !rb_is_random_device(&status))
        return stream;
    FILE *fixed = RB_REAL(fopencookie)(
        stream, "r", (cookie_io_functions_t){.read = read_stream, .close = close_stream});
    /* std::ifstream opens a stream only for its descriptor. */
    if (fixed)
        fixed->_fileno = fileno(stream);
    return fixed;
}

/* Skips `prefix` and an id of ours. Returns whether the path began so. */
static bool skip_id(const char **path, const char *prefix) {
    size_t length = strlen(prefix);
    if (strncmp(*path, prefix, length) != 0)
        return false;
    char *end;
    long id = strtol(*path + length, &end, 10);
    if (id < RB_FIRST_THREAD_ID || !rb_is_own_id((pid_t)id))
        return false;
    *path = end;
    return true;
}

/* The kernel's name for a path under /proc that has the program's ids in it. */
static const char *translate(const char *path, uintptr_t caller) {
    static char translated[RB_PATH_SIZE];
    const char *rest = path;
    rb_access_text_for(caller, path, SIZE_MAX, 0);
    if (!rb_is_controlled() || !rb_process.after_snapshot || !path)
        return path;
    bool process = skip_id(&rest, "/proc/");
    bool thread = skip_id(&rest, process ? "/task/" : "/proc/self/task/");
    if (!process && !thread)
        return path;
    snprintf(translated, sizeof translated, "/proc/%s%s", thread ? "thread-self" : "self", rest);
    return translated;
}

#define real_path(path) translate(path, RB_CALLER_ADDRESS)
#define WROTE(address, size) rb_access_for(RB_CALLER_ADDRESS, address, size, RB_WRITES)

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
    return rb_is_controlled() && *mode == 'r' ? fix_random_stream(stream) : stream;
}

RB_INTERCEPTOR DIR *opendir(const char *path) {
    return RB_REAL(opendir)(real_path(path));
}

RB_INTERCEPTOR ssize_t readlink(const char *path, char *target, size_t size) {
    ssize_t length = RB_REAL(readlink)(real_path(path), target, size);
    WROTE(target, (size_t)RB_MAX(length, 0));
    return length;
}

RB_INTERCEPTOR char *realpath(const char *path, char *resolved) {
    resolved = RB_REAL(realpath)(real_path(path), resolved);
    rb_access_text_for(RB_CALLER_ADDRESS, resolved, SIZE_MAX, RB_WRITES);
    return resolved;
}

RB_INTERCEPTOR int access(const char *path, int mode) {
    return RB_REAL(access)(real_path(path), mode);
}

RB_INTERCEPTOR int stat(const char *path, struct stat *status) {
    int result = RB_REAL(stat)(real_path(path), status);
    WROTE(status, result == 0 ? sizeof *status : 0);
    return result;
}

RB_ALIAS(stat64, stat);

/* libomp makes a file for each process id, and removes it in a destructor that no schedule runs. */
RB_INTERCEPTOR int shm_open(const char *name, int flags, mode_t mode) {
    int fd = RB_REAL(shm_open)(name, flags, mode);
    if (fd >= 0 && rb_is_connected() && strstr(name, "__KMP_REGISTERED_LIB_"))
        shm_unlink(name);
    return fd;
}

RB_INTERCEPTOR int open64(const char *path, int flags, ...) __attribute__((alias("open")));
RB_INTERCEPTOR int openat64(int folder, const char *path, int flags, ...)
    __attribute__((alias("openat")));
RB_INTERCEPTOR FILE *fopen64(const char *path, const char *mode) __attribute__((alias("fopen")));
