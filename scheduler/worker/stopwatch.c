#include "scheduler/worker/stopwatch.h"

#include "scheduler/base/channel.h"
#include "scheduler/core/family.h"
#include "scheduler/worker/proc.h"

void rb_stopwatch_advance(struct rb_stopwatch *stopwatch, pid_t first, uint64_t elapsed) {
    if (!rb_config.bounds) {
        stopwatch->counted += elapsed;
        return;
    }
    pid_t process = rb_is_controlled() ? rb_real_id_with_turn_in(first) : first;
    uint64_t cpu_time = rb_cpu_time_used_by(process);
    if (rb_is_blocked(process))
        stopwatch->blocked += elapsed;
    else if (rb_config.bounds & RB_BOUNDS_IGNORE_LOAD && process == stopwatch->process)
        elapsed = RB_MIN(elapsed, cpu_time - stopwatch->cpu_time);
    stopwatch->counted += elapsed;
    stopwatch->process = process;
    stopwatch->cpu_time = cpu_time;
}
