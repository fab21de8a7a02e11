/* clang's entry points for regions, and for the synchronisation within a team. It runs a target
 * region on the host by a plain call. */
#include "scheduler/intercept/openmp/kmp.h"
#include "scheduler/intercept/openmp/lock.h"
#include "scheduler/memory/atomic.h"

#include <stdarg.h>

enum { MOST_SHARED = 512 };

/* What the clauses of the thread's next region ask for. */
static _Thread_local struct { uint32_t size, thread_limit; } asked;

struct outlined {
    void *function;
    size_t count;
    void *arguments[2 + MOST_SHARED]; /* two pointers to the thread's numbers come first */
};

static void run_outlined(void *argument) {
    const struct outlined *outlined = argument;
    rb_call_with(outlined->function, outlined->count, outlined->arguments);
}

static void fork_team(enum rb_omp_team_kind kind, int32_t count, void *function, va_list shared,
                      rb_site site) {
    static const int32_t thread_number = 0;
    if (count > MOST_SHARED)
        rb_omp_refuse("regions that share more than 512 local variables", site);
    struct outlined outlined;
    outlined.function = function;
    outlined.count = 2 + (size_t)count;
    for (size_t i = 0; i < outlined.count; i++)
        outlined.arguments[i] = i < 2 ? (void *)&thread_number : va_arg(shared, void *);
    struct rb_omp_region region = {kind,         asked.size, asked.thread_limit,
                                   run_outlined, &outlined,  site};
    asked.size = asked.thread_limit = 0;
    rb_omp_run(&region);
}

#define FORK(name, kind)                                                                           \
    RB_OPENMP(void, name, const void *place RB_UNUSED, int32_t count, void *function, ...) {       \
        va_list shared;                                                                            \
        va_start(shared, function);                                                                \
        fork_team(kind, count, function, shared, RB_CALLER);                                       \
        va_end(shared);                                                                            \
    }

FORK(__kmpc_fork_call, RB_OMP_PARALLEL)
FORK(__kmpc_fork_teams, RB_OMP_LEAGUE)

RB_OPENMP(void, __kmpc_push_num_threads, RB_KMP_CALL, int32_t size) {
    asked.size = (uint32_t)RB_MAX(size, 0);
}

RB_OPENMP(void, __kmpc_push_num_teams, RB_KMP_CALL, int32_t size, int32_t thread_limit) {
    asked.size = (uint32_t)RB_MAX(size, 0);
    asked.thread_limit = (uint32_t)RB_MAX(thread_limit, 0);
}

RB_OPENMP(void, __kmpc_serialized_parallel, void) {
    asked.size = 0;
    rb_omp_begin(&(struct rb_omp_region){RB_OMP_PARALLEL, 1, .site = RB_CALLER});
}

RB_OPENMP(void, __kmpc_end_serialized_parallel, void) {
    rb_omp_end();
}

RB_OPENMP_NO_EFFECT(team, "__kmpc_begin __kmpc_end __kmpc_global_thread_num __kmpc_push_proc_bind "
                          "__kmpc_end_single __kmpc_end_master __kmpc_end_masked "
                          "__kmpc_cancel __kmpc_cancellationpoint");

/* Cancellation is off, so the form that would tell of it says no. */
RB_OPENMP(int32_t, __kmpc_barrier, void) {
    rb_omp_barrier(RB_CALLER);
    return false;
}
RB_OPENMP_ALIASES(__kmpc_barrier, "__kmpc_cancel_barrier");

RB_OPENMP(void, __kmpc_flush, void) {
    if (rb_self)
        rb_pass_fence(rb_self, __ATOMIC_SEQ_CST, RB_CALLER_ADDRESS);
}

RB_OPENMP(int32_t, __kmpc_master, void) {
    return rb_omp_member()->number == 0;
}

RB_OPENMP(int32_t, __kmpc_masked, RB_KMP_CALL, int32_t filter) {
    return (int32_t)rb_omp_member()->number == filter;
}

RB_OPENMP(int32_t, __kmpc_single, void) {
    return rb_omp_wins_single(RB_CALLER);
}

RB_OPENMP(void, __kmpc_copyprivate, RB_KMP_CALL, size_t size RB_UNUSED, void *data,
          void (*copy)(void *to, void *from), int32_t has_won) {
    void *source = rb_omp_broadcast(has_won ? data : NULL, RB_CALLER);
    if (!has_won)
        copy(data, source);
    rb_omp_barrier(RB_CALLER);
}

RB_OPENMP(void, __kmpc_critical, RB_KMP_CALL, void *name) {
    rb_omp_enter_critical(name, RB_CALLER);
}
RB_OPENMP_ALIASES(__kmpc_critical, "__kmpc_critical_with_hint");

RB_OPENMP(void, __kmpc_end_critical, RB_KMP_CALL, void *name) {
    rb_omp_leave_critical(name, RB_CALLER);
}

/* The compiler has code for both ways. A lock or a tree would order the members, and atomics do
 * not. The construct's own barrier follows, unless it has `nowait`. */
RB_OPENMP(int32_t, __kmpc_reduce, void) {
    enum { PLAINLY = 1, ATOMICALLY = 2 };
    return rb_omp_team()->size == 1 && rb_omp_team()->league_size == 1 ? PLAINLY : ATOMICALLY;
}
RB_OPENMP_ALIASES(__kmpc_reduce, "__kmpc_reduce_nowait");
RB_OPENMP_NO_EFFECT(reduction, "__kmpc_end_reduce __kmpc_end_reduce_nowait");
