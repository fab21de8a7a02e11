/* exec and posix_spawn. The C library's forms all come to its execve, which leads here. */
#include "scheduler/decide/handover.h"
#include "scheduler/intercept/children/children.h"
#include "scheduler/intercept/detour.h"
#include "scheduler/intercept/files/view.h"
#include "scheduler/intercept/process/identity.h"
#include "scheduler/intercept/process/signal.h"
#include "scheduler/intercept/sockets/sockets.h"

#include <elf.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

uint32_t rb_spawned_member;

static bool read_at(long fd, void *buffer, size_t size, uint64_t offset) {
    return rb_syscall(SYS_pread64, fd, buffer, size, offset) == (long)size;
}

static bool has_our_marker(long fd) {
    Elf64_Ehdr file;
    Elf64_Shdr names, section;
    if (!read_at(fd, &file, sizeof file, 0) || memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 ||
        !read_at(fd, &names, sizeof names, file.e_shoff + file.e_shstrndx * sizeof names))
        return false;
    for (size_t i = 0; i < file.e_shnum &&
                       read_at(fd, &section, sizeof section, file.e_shoff + i * sizeof section);
         i++) {
        char name[sizeof RB_MARKER_SECTION];
        struct rb_hello hello;
        if (read_at(fd, name, sizeof name, names.sh_offset + section.sh_name) &&
            memcmp(name, RB_MARKER_SECTION, sizeof name) == 0)
            return read_at(fd, &hello, sizeof hello, section.sh_offset) &&
                   memcmp(&hello, &rb_hello, sizeof hello) == 0;
    }
    return false;
}

static bool can_join(const char *path) {
    long fd = rb_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    bool can = fd >= 0 && rb_channel_address() && has_our_marker(fd);
    rb_syscall(SYS_close, fd);
    return can;
}

static long execute_and_join(uint32_t member, const char *path, char *const *arguments,
                             char *const *environment) {
    size_t count = 0;
    while (environment && environment[count])
        count++;
    char setting[96], **longer = __builtin_alloca((count + 2) * sizeof *longer);
    snprintf(setting, sizeof setting, RB_JOIN_VARIABLE "=%u:%s", member, rb_channel_address());
    for (size_t i = 0; i < count; i++)
        longer[i] = environment[i];
    longer[count] = setting;
    longer[count + 1] = NULL;
    return rb_syscall(SYS_execve, path, arguments, longer);
}

static void warn_of_outsider(const char *path) {
    const char *slash = strrchr(path, '/');
    rb_warn_of("child",
               "a child executes %s, which was not built for racebench and so is not controlled%s",
               slash ? slash + 1 : path,
               rb_config.is_private ? "; it sees the real files and ports" : "");
}

static void leave_heritage(struct rb_member *member, const struct rb_thread *thread) {
    member->heritage.blocked = thread->signals.blocked;
    member->heritage.ignored = 0;
    for (int signal = 1; signal < NSIG; signal++)
        if (rb_signal_action(signal)->sa_handler == SIG_IGN)
            member->heritage.ignored |= rb_signal_bit(signal);
}

void rb_take_heritage(struct rb_thread *self) {
    self->signals.blocked = rb_me->heritage.blocked;
    memcpy(self->choices_made, rb_me->heritage.choices_made, sizeof self->choices_made);
    for (int signal = 1; signal < NSIG; signal++)
        if (rb_me->heritage.ignored & rb_signal_bit(signal) && !rb_has_handler(signal))
            rb_signal_action(signal)->sa_handler = SIG_IGN;
    rb_adopt_descriptors();
    rb_adopt_sockets();
}

static long execute_spawned(const char *path, char *const *arguments, char *const *environment) {
    struct rb_member *member = &rb_members[rb_spawned_member];
    member->real_id = (pid_t)rb_syscall(SYS_getpid);
    member->is_starting = can_join(path);
    member->state = member->is_starting ? RB_MEMBER_CONTROLLED : RB_MEMBER_OUTSIDE;
    if (member->is_starting)
        return execute_and_join(rb_spawned_member, path, arguments, environment);
    warn_of_outsider(path);
    return rb_syscall(SYS_execve, path, arguments, environment);
}

static long execute_in_member(struct rb_thread *self, const char *path, char *const *arguments,
                              char *const *environment) {
    if (can_join(path)) {
        leave_heritage(rb_me, self);
        rb_me->heritage.thread = self->life.id;
        rb_me->heritage.is_spawned = false;
        memcpy(rb_me->heritage.choices_made, self->choices_made, sizeof self->choices_made);
        rb_note_news();
        rb_hand_over_to_next_program();
        return execute_and_join(rb_own_member, path, arguments, environment);
    }
    /* If this exec fails after all, the rest of the child is not controlled. */
    warn_of_outsider(path);
    struct itimerval alarm_left;
    getitimer(ITIMER_REAL, &alarm_left);
    rb_signals_become_real(self->signals.blocked);
    rb_me->state = RB_MEMBER_OUTSIDE;
    rb_hand_over_for_good(self);
    rb_become_child();
    rb_syscall(SYS_setitimer, ITIMER_REAL, &alarm_left, NULL);
    return rb_syscall(SYS_execve, path, arguments, environment);
}

long rb_execute(const struct rb_system_call *call) {
    bool is_at = call->number == SYS_execveat;
    const char *name = (const char *)call->a[is_at];
    char *const *arguments = (char *const *)call->a[1 + is_at];
    char *const *environment = (char *const *)call->a[2 + is_at];
    char path[RB_PATH_SIZE];
    if (is_at && (int)call->a[0] != AT_FDCWD && *name != '/')
        snprintf(path, sizeof path, "/proc/self/fd/%d%s%s", (int)call->a[0], *name ? "/" : "",
                 name);
    else
        rb_path_to_read(name, path);
    struct stat status;
    long error = rb_syscall(SYS_access, path, X_OK) ?: rb_syscall(SYS_stat, path, &status);
    if (error || !S_ISREG(status.st_mode))
        return error ?: -EACCES;
    if (rb_is_being_spawned())
        return execute_spawned(path, arguments, environment);
    if (rb_own_member && call->self)
        return execute_in_member(call->self, path, arguments, environment);
    return rb_syscall(SYS_execve, path, arguments, environment);
}

static void refuse_replacement(struct rb_detoured_call *call) {
    if (!rb_own_member && rb_in_schedule_process())
        rb_refuse("%s calls %s, which would leave racebench behind; explore the program or the "
                  "process that does the work",
                  rb_caller_name(call), call->name);
}

RB_DETOUR(daemon, refuse_replacement)
RB_DETOUR(execl, refuse_replacement)
RB_DETOUR(execle, refuse_replacement)
RB_DETOUR(execlp, refuse_replacement)
RB_DETOUR(execv, refuse_replacement)
RB_DETOUR(execve, refuse_replacement)
RB_DETOUR(execveat, refuse_replacement)
RB_DETOUR(execvp, refuse_replacement)
RB_DETOUR(execvpe, refuse_replacement)
RB_DETOUR(fexecve, refuse_replacement)

/* ---- posix_spawn, and what the C library builds on it ---- */

struct spawning {
    struct rb_thread *self;
    uint32_t member;
};

static struct spawning begin_spawning(const char *function, const posix_spawnattr_t *attributes,
                                      uintptr_t caller) {
    uint32_t index = rb_spawned_member = rb_is_controlled() ? rb_await_child(function, caller) : 0;
    if (index) {
        struct rb_member *member = &rb_members[index];
        member->state = RB_MEMBER_OUTSIDE;
        member->heritage.is_spawned = true;
        leave_heritage(member, rb_self);
        short flags = 0;
        sigset_t set;
        if (attributes)
            posix_spawnattr_getflags(attributes, &flags);
        if (flags & POSIX_SPAWN_SETSIGMASK && posix_spawnattr_getsigmask(attributes, &set) == 0)
            member->heritage.blocked = rb_signal_word(&set);
        if (flags & POSIX_SPAWN_SETSIGDEF && posix_spawnattr_getsigdefault(attributes, &set) == 0)
            member->heritage.ignored &= ~rb_signal_word(&set);
    }
    return (struct spawning){rb_hide(), index};
}

/* `id` holds the child's real id, and may be NULL. */
static void end_spawning(struct spawning spawning, bool has_child, pid_t *id) {
    rb_spawned_member = 0;
    rb_show(spawning.self);
    struct rb_member *member = spawning.member ? &rb_members[spawning.member] : NULL;
    if (member && !has_child)
        member->state = RB_MEMBER_REAPED;
    else if (member)
        rb_await_start(member);
    if (member && has_child && id)
        *id = rb_member_id(spawning.member);
}

#define SPAWNER(name)                                                                              \
    RB_INTERCEPTOR int name(                                                                       \
        pid_t *id, const char *file, const posix_spawn_file_actions_t *actions,                    \
        const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]) { \
        struct spawning spawning = begin_spawning(#name, attributes, RB_CALLER_ADDRESS);           \
        int error = RB_REAL(name)(id, file, actions, attributes, arguments, environment);          \
        end_spawning(spawning, !error, id);                                                        \
        return error;                                                                              \
    }

SPAWNER(posix_spawn)
SPAWNER(posix_spawnp)

RB_INTERCEPTOR FILE *popen(const char *command, const char *mode) {
    struct spawning spawning = begin_spawning("popen", NULL, RB_CALLER_ADDRESS);
    FILE *stream = RB_REAL(popen)(command, mode);
    end_spawning(spawning, stream, NULL);
    return stream;
}

/* The real one waits for its child too, so its thread could not be hidden for the spawn alone. */
RB_INTERCEPTOR int system(const char *command) {
    struct spawning spawning = begin_spawning("system", NULL, RB_CALLER_ADDRESS);
    if (!spawning.member || !command) {
        end_spawning(spawning, false, NULL);
        struct rb_thread *self = rb_hide();
        int status = RB_REAL(system)(command);
        rb_show(self);
        return status;
    }
    pid_t id;
    char *arguments[] = {(char *)"sh", (char *)"-c", (char *)command, NULL};
    int status, error = RB_REAL(posix_spawn)(&id, "/bin/sh", NULL, NULL, arguments, environ);
    end_spawning(spawning, !error, &id);
    if (error)
        return W_EXITCODE(127, 0);
    struct rb_system_call wait = {
        SYS_wait4, {id, (long)&status}, rb_self, RB_CALLER, .caller = RB_CALLER_ADDRESS};
    long result;
    while ((result = rb_wait_for_child(&wait)) == -EINTR)
        continue;
    return result < 0 ? (int)rb_kernel_result(result) : status;
}
