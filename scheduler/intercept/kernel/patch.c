/* Within the C library one function calls another directly, so no interceptor sees the open under
 * fopen or the mkdir under mkdtemp. Therefore the functions that only make such a system call are
 * overwritten with a jump to here, once a process is controlled. Unlike a trap, that costs nothing,
 * is not inherited by an executed program, and works under gdb and rr. */
#include "scheduler/decide/pick.h"
#include "scheduler/intercept/kernel/rule.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/time.h>

struct patch {
    const char *symbol;
    void *ours;
} __attribute__((aligned(16)));

extern const struct patch patches[] __asm__("__start_rb_patch");
extern const struct patch patches_end[] __asm__("__stop_rb_patch");

#define REPLACE(symbol, function)                                                                  \
    static const struct patch patch_##symbol                                                       \
        __attribute__((section("rb_patch"), used)) = {#symbol, (void *)(function)};

/* The function's arguments are a to f, and `...` gives the system call's. */
#define PATCH_WITH(make_call, symbol, call, ...)                                                   \
    static long in_place_of_##symbol(long a RB_UNUSED, long b RB_UNUSED, long c RB_UNUSED,         \
                                     long d RB_UNUSED, long e RB_UNUSED, long f RB_UNUSED) {       \
        return make_call(SYS_##call, (const long[6]){__VA_ARGS__}, RB_CALLER_ADDRESS);             \
    }                                                                                              \
    REPLACE(symbol, in_place_of_##symbol)
#define PATCH(...) PATCH_WITH(rb_make_call, __VA_ARGS__)
#define SAME(name) PATCH(name, name, a, b, c, d, e, f)

static long without_cancellation(long number, const long a[6], uintptr_t caller) {
    struct rb_thread *self = rb_self;
    bool was_disabled = self && self->cancellation.disabled;
    if (self)
        self->cancellation.disabled = true;
    long result = rb_make_call(number, a, caller);
    if (self)
        self->cancellation.disabled = was_disabled;
    return result;
}

#include "scheduler/intercept/kernel/patches.def"

static long access_at(long folder, long path, long mode, int flags) {
    return rb_make_call(flags ? SYS_faccessat2 : SYS_faccessat,
                        (const long[6]){folder, path, mode, flags}, RB_CALLER_ADDRESS);
}
REPLACE(faccessat, access_at)

/* Linux has no modes for links. */
static long change_mode_at(long folder, long path, long mode, int flags) {
    struct stat status;
    if (flags && rb_make_call(SYS_newfstatat, (const long[6]){folder, path, (long)&status, flags},
                              RB_CALLER_ADDRESS) < 0)
        return -1;
    if (flags && S_ISLNK(status.st_mode))
        return rb_failure(EOPNOTSUPP);
    return rb_make_call(SYS_fchmodat, (const long[6]){folder, path, mode}, RB_CALLER_ADDRESS);
}
REPLACE(fchmodat, change_mode_at)

static long set_times_of_link(long path, const struct timeval *given) {
    struct timespec times[2];
    for (size_t i = 0; given && i < RB_COUNT(times); i++)
        TIMEVAL_TO_TIMESPEC(&given[i], &times[i]);
    return rb_make_call(
        SYS_utimensat,
        (const long[6]){AT_FDCWD, path, given ? (long)times : 0, AT_SYMLINK_NOFOLLOW},
        RB_CALLER_ADDRESS);
}
REPLACE(lutimes, set_times_of_link)

static char *working_folder(char *buffer, size_t size) {
    char path[RB_PATH_SIZE];
    if (buffer && !size)
        return errno = EINVAL, NULL;
    long length = rb_make_call(
        SYS_getcwd,
        (const long[6]){(long)path, size && size < sizeof path ? (long)size : RB_PATH_SIZE},
        RB_CALLER_ADDRESS);
    if (length < 0 || (!buffer && !(buffer = malloc(size ?: (size_t)length))))
        return NULL;
    return memcpy(buffer, path, (size_t)length);
}
REPLACE(getcwd, working_folder)

/* ---- The C library's own locks ----
 * A thread may now give way inside stdio, with a stream locked. The lock is released by no call, so
 * whoever waits for it looks at every point. */

static bool is_free(const struct rb_thread *thread) {
    return *(const int *)thread->wait.data == 0;
}

static void await_lock(atomic_int *word) {
    static const struct rb_wait lock_wait = {"for a stream that another thread is inside", is_free,
                                             .awaited = NULL};
    enum { CONTENDED = 2 };
    struct rb_thread *self = rb_self;
    while (atomic_exchange(word, CONTENDED) != 0) {
        if (!self) {
            rb_syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, CONTENDED);
            continue;
        }
        rb_announce(self, RB_OP_LOCK, rb_polled_address(), RB_CALLER);
        rb_conflict_with_all(self);
        self->wait.data = (uintptr_t)word;
        rb_point_when(self, &lock_wait, RB_FOREVER);
    }
}
REPLACE(__lll_lock_wait_private, await_lock)

void rb_patch_c_library(void) {
    /* Or putc and its kin would take no lock until a real thread has started. */
    void (*enable_locks)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, "_IO_enable_locks");
    if (enable_locks)
        enable_locks();
    const struct rb_module *library =
        rb_module_holding((uintptr_t)dlsym(RTLD_DEFAULT, "gnu_get_libc_version"));
    struct rb_extent code = library->elf.code;
    if (!rb_unseal_code(&library->elf))
        rb_refuse("this system forbids changes to the C library's code in memory, so racebench "
                  "cannot see its calls on files");
    for (const struct patch *patch = patches; patch < patches_end; patch++) {
        void *function = dlsym(RTLD_NEXT, patch->symbol);
        if ((uintptr_t)function >= code.start && (uintptr_t)function < code.end)
            rb_write_jump(function, (uintptr_t)patch->ours);
    }
    rb_seal_code(&library->elf);
    dlerror();
}
