#include "scheduler/worker/proc.h"

#include "scheduler/base/system.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

/* Each line begins "start-end rwxp", and may end in a path or in a name within brackets. */
static struct rb_mapping parse_mapping(char *line) {
    struct rb_mapping mapping = {.memory.start = strtoul(line, &line, 16)};
    mapping.memory.end = strtoul(line + 1, &line, 16);
    mapping.protection = (line[1] == 'r' ? PROT_READ : 0) | (line[2] == 'w' ? PROT_WRITE : 0) |
                         (line[3] == 'x' ? PROT_EXEC : 0);
    mapping.shared = line[4] == 's';
    mapping.is_shared_anonymous = mapping.shared && strstr(line, " /dev/zero");
    const char *name = strpbrk(line, "/[");
    mapping.is_private_anonymous =
        !name || rb_begins_with_any(name, (const char *const[]){"[heap]", "[anon:", NULL});
    return mapping;
}

bool rb_visit_mappings(void (*visit)(const struct rb_mapping *mapping)) {
    enum { MOST = 16 * 1024 * 1024 };
    long text = rb_syscall(SYS_mmap, 0, MOST, PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    long fd = text < 0 ? text : rb_syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY);
    if (fd >= 0) {
        for (long got = 1, size = 0; got > 0; size += got)
            got = rb_syscall(SYS_read, fd, text + size, MOST - 1 - size);
        rb_syscall(SYS_close, fd);
        for (char *line = (char *)text, *end; (end = strchr(line, '\n')); line = end + 1) {
            *end = '\0';
            struct rb_mapping mapping = parse_mapping(line);
            if (mapping.memory.start != (uintptr_t)text)
                visit(&mapping);
        }
    }
    rb_syscall(SYS_munmap, text, MOST);
    return fd >= 0;
}

static uint64_t read_clock(clockid_t clock) {
    struct timespec now = {0};
    rb_syscall(SYS_clock_gettime, clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t rb_wall_clock(void) {
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t rb_cpu_time_used_by(pid_t process) {
    enum { NUMBER_SHIFT = 3, BY_SCHEDULER = 2 }; /* how Linux makes a clock's id */
    return read_clock((clockid_t)(~(unsigned)process << NUMBER_SHIFT) | BY_SCHEDULER);
}

enum { RUNNING = -2, UNKNOWN = -3 };

/* The file says "running", or begins with the number of the call, which is -1 in a page fault. */
static long system_call_of(long tasks, const char *id) {
    char path[NAME_MAX + sizeof "/syscall"], state[16] = "";
    snprintf(path, sizeof path, "%s/syscall", id);
    long fd = rb_syscall(SYS_openat, tasks, path, O_RDONLY);
    long got = rb_syscall(SYS_read, fd, state, sizeof state - 1);
    rb_syscall(SYS_close, fd);
    return got <= 0 ? UNKNOWN : *state == 'r' ? RUNNING : strtol(state, NULL, 10);
}

/* False also if the threads cannot be listed. */
static bool holds_for_all_threads(pid_t process, bool (*holds)(long system_call)) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", process);
    long tasks = rb_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
    bool all = tasks >= 0;
    _Alignas(struct dirent64) char entries[RB_PAGE];
    for (long got; all && (got = rb_syscall(SYS_getdents64, tasks, entries, sizeof entries)) > 0;) {
        for (long at = 0; all && at < got;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            all = entry->d_name[0] == '.' || holds(system_call_of(tasks, entry->d_name));
            at += entry->d_reclen;
        }
    }
    rb_syscall(SYS_close, tasks);
    return all;
}

static bool is_blocked(long system_call) {
    return system_call != RUNNING && system_call != -1;
}

static bool waits_to_be_woken(long system_call) {
    return system_call == SYS_futex || system_call == SYS_pause;
}

/* Threads that pass the baton on may each be asleep as their turn to be looked at comes. */
bool rb_waits_to_be_woken(pid_t process) {
    uint64_t used = rb_cpu_time_used_by(process);
    return holds_for_all_threads(process, waits_to_be_woken) &&
           rb_cpu_time_used_by(process) == used;
}

bool rb_is_blocked(pid_t process) {
    return holds_for_all_threads(process, is_blocked);
}
