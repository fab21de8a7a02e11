/* What the kernel tells of a process. Nothing here allocates, or writes a global. */
#ifndef RB_WORKER_PROC_H
#define RB_WORKER_PROC_H

#include "scheduler/base/base.h"

#include <sys/types.h>

struct rb_mapping {
    struct rb_extent memory;
    int protection;
    bool shared;
    bool is_shared_anonymous;
    bool is_private_anonymous; /* and not the kernel's, as the first stack and the vDSO are */
};

/* Visits each mapping of this process. Returns false if they cannot be listed. */
bool rb_visit_mappings(void (*visit)(const struct rb_mapping *mapping));

/* Real nanoseconds. */
uint64_t rb_wall_clock(void);
uint64_t rb_cpu_time_used_by(pid_t process);

/* Whether every thread of `process` sleeps in futex or pause, whose callers expect a signal. */
bool rb_waits_to_be_woken(pid_t process);

/* Whether every thread of `process` waits in a system call. */
bool rb_is_blocked(pid_t process);

#endif
