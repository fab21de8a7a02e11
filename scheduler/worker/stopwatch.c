#include "scheduler/worker/stopwatch.h"

#include "scheduler/base/channel.h"
#include "scheduler/base/system.h"
#include "scheduler/core/family.h"
#include "scheduler/worker/proc.h"

#include <time.h>

static uint64_t cpu_time_of(pid_t process) {
    enum { NUMBER_SHIFT = 3, BY_SCHEDULER = 2 }; /* how Linux makes a clock's id */
    struct timespec used = {0};
    rb_syscall(SYS_clock_gettime, (clockid_t)(~(unsigned)process << NUMBER_SHIFT) | BY_SCHEDULER,
               &used);
    return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

void rb_stopwatch_advance(struct rb_stopwatch *stopwatch, pid_t first, uint64_t elapsed) {
    if (!rb_config.bounds) {
        stopwatch->counted += elapsed;
        return;
    }
    pid_t process = rb_is_controlled() ? rb_real_id_with_turn_in(first) : first;
    uint64_t cpu_time = cpu_time_of(process);
    if (rb_is_blocked(process))
        stopwatch->blocked += elapsed;
    else if (rb_config.bounds & RB_BOUNDS_IGNORE_LOAD && process == stopwatch->process)
        elapsed = RB_MIN(elapsed, cpu_time - stopwatch->cpu_time);
    stopwatch->counted += elapsed;
    stopwatch->process = process;
    stopwatch->cpu_time = cpu_time;
}
