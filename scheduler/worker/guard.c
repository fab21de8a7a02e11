#include "scheduler/worker/guard.h"

#include "scheduler/core/system.h"
#include "scheduler/worker/descriptors.h"
#include "scheduler/worker/dirty.h"
#include "scheduler/worker/restore.h"
#include "scheduler/worker/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_MAPPINGS = 1024, SIGNALS = 64, SMALL_OUTPUT = 512 };

/* TCGETS2, which isatty uses since glibc 2.42. Its structure is in none of glibc's headers. */
#define GET_TERMIOS2 ((int)_IOC(_IOC_READ, 'T', 0x2a, 44))

static const char *name_of(long number) {
    static const char *const names[] = {
#include "system_call_names.inc"
    };
    return (size_t)number < RB_COUNT(names) && names[number] ? names[number] : "of a newer kernel";
}

enum effect {
    UNKNOWN,
    HARMLESS,
    OPENS,      /* returns a new descriptor */
    OPENS_PAIR, /* stores two at its output */
};

/* Arguments are counted from 1, so that 0 is none. Without a size, an output is small. */
static const struct call {
    uint8_t effect;
    uint8_t output;
    uint8_t size;
    uint8_t unit;
} calls[] = {
    [SYS_read] = {HARMLESS, 2, 3, 1},
    [SYS_pread64] = {HARMLESS, 2, 3, 1},
    [SYS_readv] = {.effect = HARMLESS},
    [SYS_recvmsg] = {.effect = HARMLESS},
    [SYS_recvfrom] = {HARMLESS, 2, 3, 1},
    [SYS_getdents64] = {HARMLESS, 2, 3, 1},
    [SYS_readlink] = {HARMLESS, 2, 3, 1},
    [SYS_getcwd] = {HARMLESS, 1, 2, 1},
    [SYS_getrandom] = {HARMLESS, 1, 2, 1},
    [SYS_sched_getaffinity] = {HARMLESS, 3, 2, 1},
    [SYS_poll] = {HARMLESS, 1, 2, sizeof(struct pollfd)},
    [SYS_epoll_wait] = {HARMLESS, 2, 3, sizeof(struct epoll_event)},
    [SYS_fstat] = {HARMLESS, 2, 0, 0},
    [SYS_newfstatat] = {HARMLESS, 3, 0, 0},
    [SYS_statx] = {HARMLESS, 5, 0, 0},
    [SYS_uname] = {HARMLESS, 1, 0, 0},
    [SYS_sysinfo] = {HARMLESS, 1, 0, 0},
    [SYS_getrusage] = {HARMLESS, 2, 0, 0},
    [SYS_clock_gettime] = {HARMLESS, 2, 0, 0},
    [SYS_clock_getres] = {HARMLESS, 2, 0, 0},
    [SYS_prlimit64] = {HARMLESS, 4, 0, 0},
    [SYS_getsockname] = {HARMLESS, 2, 0, 0},
    [SYS_getsockopt] = {HARMLESS, 4, 0, 0},
    [SYS_open] = {.effect = OPENS},
    [SYS_openat] = {.effect = OPENS},
    [SYS_dup] = {.effect = OPENS},
    [SYS_eventfd2] = {.effect = OPENS},
    [SYS_epoll_create] = {.effect = OPENS},
    [SYS_epoll_create1] = {.effect = OPENS},
    [SYS_memfd_create] = {.effect = OPENS},
    [SYS_pipe] = {OPENS_PAIR, 1, 0, 0},
    [SYS_pipe2] = {OPENS_PAIR, 1, 0, 0},
    [SYS_socketpair] = {OPENS_PAIR, 4, 0, 0},
};

/* These neither change the process nor write its memory, so the filter lets them through. */
static const uint16_t trusted[] = {
    SYS_write,        SYS_writev,   SYS_pwrite64,  SYS_sendto,      SYS_lseek,
    SYS_rt_sigreturn, SYS_getpid,   SYS_getppid,   SYS_gettid,      SYS_getuid,
    SYS_geteuid,      SYS_getgid,   SYS_getegid,   SYS_access,      SYS_unlink,
    SYS_unlinkat,     SYS_rename,   SYS_mkdir,     SYS_rmdir,       SYS_ftruncate,
    SYS_fsync,        SYS_shutdown, SYS_epoll_ctl, SYS_sched_yield, SYS_sendmsg,
};

struct kernel_action {
    uintptr_t words[4];
};

static struct marks {
    int highest_fd; /* of those opened, or 0 */
    size_t mapping_count;
    uint64_t changed_signals;
    bool is_open[RB_FIRST_PRIVATE_FD];
    struct rb_extent mappings[MAX_MAPPINGS];
    struct kernel_action actions[SIGNALS];
} * marks;

void rb_guard_prepare(void) {
    marks = rb_reserve(sizeof *marks, false);
}

void rb_guard_begin(void) {
    enum { HEAD = 5, COUNT = RB_COUNT(trusted) };
#define LOAD(field, half)                                                                          \
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field) + 4 * (half))
    /* The executable lies in the low 4 GiB. */
    struct sock_filter filter[HEAD + COUNT + 2] = {
        LOAD(instruction_pointer, 1),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 0, 2),
        LOAD(instruction_pointer, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)(uintptr_t)rb_syscall_return, COUNT + 2, 0),
        LOAD(nr, 0),
        [HEAD + COUNT] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    for (size_t i = 0; i < COUNT; i++)
        filter[HEAD + i] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, trusted[i],
                                                        (uint8_t)(COUNT - i), 0);
    struct sock_fprog program = {RB_COUNT(filter), filter};
    if (rb_syscall(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1) < 0 ||
        rb_syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program) <
            0)
        rb_restore_give_up("this kernel takes no seccomp filter");
}

static long perform(long number, const long *a) {
    return rb_syscall6(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

static long opened(long fd) {
    if (fd >= RB_FIRST_PRIVATE_FD)
        rb_restore_give_up("the program opens more than %d descriptors", RB_FIRST_PRIVATE_FD);
    if (fd >= 0) {
        marks->is_open[fd] = true;
        marks->highest_fd = RB_MAX(marks->highest_fd, (int)fd);
    }
    return fd;
}

static bool is_own_mapping(const long *arguments) {
    uintptr_t start = (uintptr_t)arguments[0];
    for (size_t i = 0; i < marks->mapping_count; i++)
        if (start >= marks->mappings[i].start &&
            start + (uintptr_t)arguments[1] <= marks->mappings[i].end)
            return true;
    return false;
}

static long map(const long *arguments) {
    if (marks->mapping_count == MAX_MAPPINGS)
        rb_restore_give_up("a schedule makes more than %d mappings", MAX_MAPPINGS);
    long start = perform(SYS_mmap, arguments);
    if (start >= 0)
        marks->mappings[marks->mapping_count++] = (struct rb_extent){
            (uintptr_t)start, (uintptr_t)start + rb_round_up((uintptr_t)arguments[1], RB_PAGE)};
    return start;
}

static long change_action(const long *arguments) {
    long index = arguments[0] - 1;
    if (arguments[1] && index >= 0 && index < SIGNALS && !(marks->changed_signals >> index & 1)) {
        rb_syscall(SYS_rt_sigaction, arguments[0], NULL, &marks->actions[index], sizeof(uint64_t));
        marks->changed_signals |= UINT64_C(1) << index;
    }
    rb_dirty_prepare((uintptr_t)arguments[2], sizeof(struct kernel_action));
    return perform(SYS_rt_sigaction, arguments);
}

/* For calls whose effect depends on their arguments. Returns whether this one may be made. */
static bool is_harmless(long number, const long *arguments) {
    int command = (int)arguments[1];
    switch (number) {
    case SYS_munmap:
    case SYS_mprotect:
    case SYS_madvise:
        return is_own_mapping(arguments);
    case SYS_futex:
        return (command & FUTEX_CMD_MASK) == FUTEX_WAKE;
    case SYS_ioctl:
        return command == TCGETS || command == GET_TERMIOS2 || command == TIOCGWINSZ ||
               command == FIONREAD || command == FIONBIO || command == FIOCLEX;
    case SYS_fcntl:
        return command == F_GETFD || command == F_GETFL || command == F_GETPIPE_SZ ||
               command == F_SETFL ||
               ((command == F_SETFD || command == F_SETPIPE_SZ) &&
                !rb_descriptor_is_inherited((int)arguments[0]));
    case SYS_setsockopt:
    case SYS_close:
        return !rb_descriptor_is_inherited((int)arguments[0]);
    default:
        return false;
    }
}

static bool copies_descriptor(long number, const long *arguments) {
    int second = (int)arguments[1];
    if (number == SYS_dup2 || number == SYS_dup3)
        return !rb_descriptor_is_inherited(second);
    return number == SYS_fcntl && (second == F_DUPFD || second == F_DUPFD_CLOEXEC);
}

static void prepare_pieces(const struct iovec *pieces, size_t count) {
    for (size_t i = 0; i < count; i++)
        rb_dirty_prepare((uintptr_t)pieces[i].iov_base, pieces[i].iov_len);
}

static void prepare_message(const struct msghdr *message) {
    if (message->msg_controllen)
        rb_restore_give_up("they may receive descriptors through a socket");
    rb_dirty_prepare((uintptr_t)message, sizeof *message);
    rb_dirty_prepare((uintptr_t)message->msg_name, message->msg_name ? message->msg_namelen : 0);
    prepare_pieces(message->msg_iov, message->msg_iovlen);
}

static long guard(long number, const long *arguments) {
    if (number == SYS_mmap && (!(arguments[3] & MAP_FIXED) || is_own_mapping(arguments)))
        return map(arguments);
    if (number == SYS_rt_sigaction && !rb_owns_signal((int)arguments[0]))
        return change_action(arguments);
    if (copies_descriptor(number, arguments))
        return opened(perform(number, arguments));
    if (number == SYS_readv)
        prepare_pieces((const struct iovec *)arguments[1], (unsigned)arguments[2]);
    if (number == SYS_recvmsg)
        prepare_message((const struct msghdr *)arguments[1]);
    /* Masks are emulated, so this is sigsetjmp or swapcontext keeping one that means nothing. */
    if (number == SYS_rt_sigprocmask) {
        if (arguments[2])
            *(uint64_t *)arguments[2] = 0;
        return 0;
    }
    if (is_harmless(number, arguments))
        return perform(number, arguments);
    for (size_t i = 0; i < RB_COUNT(trusted); i++)
        if (number == trusted[i])
            return perform(number, arguments);

    struct call call = (size_t)number < RB_COUNT(calls) ? calls[number] : (struct call){0};
    if (call.effect == UNKNOWN || (number == SYS_prlimit64 && arguments[2]))
        rb_restore_give_up("they make the system call %s, which cannot be undone", name_of(number));
    uintptr_t output = call.output ? (uintptr_t)arguments[call.output - 1] : 0;
    if (output)
        rb_dirty_prepare(output, call.size ? (uint32_t)arguments[call.size - 1] * (size_t)call.unit
                                           : SMALL_OUTPUT);
    long result = perform(number, arguments);
    if (call.effect == OPENS_PAIR && result == 0) {
        opened(((const int *)output)[0]);
        opened(((const int *)output)[1]);
    }
    return call.effect == OPENS ? opened(result) : result;
}

long rb_guarded_call(long number, const long arguments[6]) {
    if (!rb_restoring())
        return perform(number, arguments);
    long result = guard(number, arguments);
    if (result == -EFAULT)
        rb_restore_give_up("the system call %s writes memory that was not foreseen",
                           name_of(number));
    return result;
}

void rb_guard_system_call(int number, ucontext_t *context) {
    greg_t *registers = context->uc_mcontext.gregs;
    const long arguments[] = {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX],
                              registers[REG_R10], registers[REG_R8],  registers[REG_R9]};
    registers[REG_RAX] = rb_guarded_call(number, arguments);
}

void rb_guard_undo(void) {
    for (int fd = 0; marks->highest_fd && fd <= marks->highest_fd; fd++) {
        if (marks->is_open[fd])
            rb_syscall(SYS_close, fd);
        marks->is_open[fd] = false;
    }
    marks->highest_fd = 0;
    for (; marks->mapping_count; marks->mapping_count--) {
        struct rb_extent mapping = marks->mappings[marks->mapping_count - 1];
        rb_syscall(SYS_munmap, mapping.start, mapping.end - mapping.start);
    }
    for (; marks->changed_signals; marks->changed_signals &= marks->changed_signals - 1) {
        int index = __builtin_ctzl(marks->changed_signals);
        rb_syscall(SYS_rt_sigaction, index + 1, &marks->actions[index], NULL, sizeof(uint64_t));
    }
}
