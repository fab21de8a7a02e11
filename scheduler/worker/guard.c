#include "scheduler/arch/registers.h"
#include "scheduler/arch/world_watch.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/intercept/kernel/rule.h"
#include "scheduler/intercept/process/identity.h"
#include "scheduler/intercept/process/signal.h"
#include "scheduler/worker/restore.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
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
    marks = rb_reserve_kept(sizeof *marks);
}

void rb_guard_begin(void) {
    if (!rb_trap_system_calls(true))
        rb_restore_give_up("this kernel cannot trap system calls, as Linux can since 5.11");
}

static long perform(long number, const long *a) {
    return rb_syscall6(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

static long opened(long fd) {
    if (fd >= RB_FIRST_PRIVATE_FD)
        rb_restore_give_up("the program opens more than %d descriptors", RB_FIRST_PRIVATE_FD);
    else if (fd >= 0) {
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

static long map(long number, const long *arguments) {
    uintptr_t size = (uintptr_t)arguments[number == SYS_mremap ? 2 : 1];
    if (marks->mapping_count == MAX_MAPPINGS)
        rb_restore_give_up("a schedule makes more than %d mappings", MAX_MAPPINGS);
    long start = perform(number, arguments);
    if (start >= 0 && rb_process.restores)
        marks->mappings[marks->mapping_count++] =
            (struct rb_extent){(uintptr_t)start, (uintptr_t)start + rb_round_up(size, RB_PAGE)};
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

static bool is_harmless(long number, const long *arguments) {
    int command = (int)arguments[1];
    if (number == SYS_futex)
        return (command & FUTEX_CMD_MASK) == FUTEX_WAKE;
    if (number == SYS_ioctl)
        return command == TCGETS || command == GET_TERMIOS2 || command == TIOCGWINSZ ||
               command == FIONREAD || command == FIONBIO || command == FIOCLEX;
    if (number == SYS_prlimit64)
        return !arguments[2];
    if (command == F_GETLK || command == F_OFD_GETLK)
        return true;
    if (command == F_SETLK || command == F_OFD_SETLK)
        return !rb_descriptor_is_inherited((int)arguments[0]);
    return command == F_GETFD || command == F_GETFL || command == F_GETPIPE_SZ ||
           command == F_SETFL ||
           ((command == F_SETFD || command == F_SETPIPE_SZ) &&
            !rb_descriptor_is_inherited((int)arguments[0]));
}

/* Only what the schedule itself has opened or mapped may be changed. */
static enum rb_effect effect_of(long number, const long *arguments) {
    enum rb_effect effect = rb_rule_of(number)->effect;
    int first = (int)arguments[0], second = (int)arguments[1];
    switch (effect) {
    case RB_CHANGES_DESCRIPTOR:
        return rb_descriptor_is_inherited(first) ? RB_LASTING : RB_HARMLESS;
    case RB_REPLACES_DESCRIPTOR:
        return rb_descriptor_is_inherited(second) ? RB_LASTING : RB_OPENS;
    case RB_MAPS:
        return !(arguments[3] & MAP_FIXED) || is_own_mapping(arguments) ? effect : RB_LASTING;
    case RB_REMAPS:
        return is_own_mapping(arguments) && (!(arguments[3] & MREMAP_FIXED) ||
                                             rb_is_fresh_address((uintptr_t)arguments[4]))
                   ? RB_MAPS
                   : RB_LASTING;
    case RB_CHANGES_MAPPING:
        return is_own_mapping(arguments) ? RB_HARMLESS : RB_LASTING;
    case RB_SETS_ACTION:
        return rb_owns_signal(first) ? RB_LASTING : effect;
    case RB_BY_COMMAND:
        if (number == SYS_fcntl && (second == F_DUPFD || second == F_DUPFD_CLOEXEC))
            return RB_OPENS;
        return is_harmless(number, arguments) ? RB_HARMLESS : RB_LASTING;
    default:
        return effect;
    }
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

static bool can_be_undone(long number, const long *arguments) {
    if (rb_now.in_opening)
        rb_opening_call(number, arguments);
    if (effect_of(number, arguments) == RB_LASTING)
        rb_restore_give_up("they make the system call %s, which cannot be undone", name_of(number));
    return rb_process.restores;
}

static long guard(long number, const long *arguments) {
    enum rb_effect effect = effect_of(number, arguments);
    if (effect == RB_MAPS)
        return map(number, arguments);
    if (effect == RB_SETS_ACTION)
        return change_action(arguments);
    /* Masks are emulated, so this is sigsetjmp or swapcontext keeping one that means nothing. */
    if (effect == RB_SETS_MASK) {
        if (arguments[2])
            *(uint64_t *)arguments[2] = 0;
        return 0;
    }
    if (effect == RB_FILLS_PIECES)
        prepare_pieces((const struct iovec *)arguments[1], (unsigned)arguments[2]);
    if (effect == RB_FILLS_MESSAGE)
        prepare_message((const struct msghdr *)arguments[1]);
    if (effect == RB_FILLS_OPTION)
        rb_dirty_prepare((uintptr_t)arguments[4], sizeof(socklen_t));
    if (number == SYS_fcntl || number == SYS_ioctl)
        rb_dirty_prepare((uintptr_t)arguments[2], SMALL_OUTPUT);
    const struct rb_call_rule *rule = rb_rule_of(number);
    uintptr_t output = rule->output.argument ? (uintptr_t)arguments[rule->output.argument - 1] : 0;
    size_t count = rule->output.count ? (uint32_t)arguments[rule->output.count - 1] : 0;
    if (output)
        rb_dirty_prepare(output, rule->output.count ? count * rule->output.unit : SMALL_OUTPUT);

    long result = perform(number, arguments);
    if (effect == RB_OPENS_PAIR && output && result == 0) {
        opened(((const int *)output)[0]);
        opened(((const int *)output)[1]);
    }
    return effect == RB_OPENS ? opened(result) : result;
}

long rb_guarded_call(long number, const long arguments[6]) {
    if (!rb_process.restores || !can_be_undone(number, arguments))
        return perform(number, arguments);
    long result = guard(number, arguments);
    if (result != -EFAULT)
        return result;
    rb_restore_give_up("the system call %s writes memory that was not foreseen", name_of(number));
    return perform(number, arguments);
}

/* One that lasts may be a clone or an exit, which must not be made from inside this handler. */
void rb_guard_system_call(int number, ucontext_t *context) {
    long arguments[6];
    rb_get_system_call_arguments(context, arguments);
    if (can_be_undone(number, arguments))
        rb_set_system_call_result(context, rb_guarded_call(number, arguments));
    else
        rb_repeat_system_call(context);
}

void rb_guard_keep_actions(void) {
    marks->changed_signals = 0;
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
