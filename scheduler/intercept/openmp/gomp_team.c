/* gcc's entry points for regions and devices, and for the synchronisation within a team. */
#include "scheduler/intercept/openmp/gomp.h"
#include "scheduler/intercept/openmp/lock.h"

RB_OPENMP(void, GOMP_parallel, rb_gomp_body *body, void *data, unsigned size) {
    rb_omp_run(&(struct rb_omp_region){RB_OMP_PARALLEL, size, 0, body, data, RB_CALLER});
}

RB_OPENMP(void, GOMP_parallel_start, rb_gomp_body *body, void *data, unsigned size) {
    rb_omp_begin(&(struct rb_omp_region){RB_OMP_PARALLEL, size, 0, body, data, RB_CALLER});
}

RB_OPENMP(void, GOMP_parallel_end, void) {
    rb_omp_end();
}

/* Cancellation is off, so the forms that would tell of it say no. */
RB_OPENMP(bool, GOMP_barrier, void) {
    rb_omp_barrier(RB_CALLER);
    return false;
}
RB_OPENMP_ALIASES(GOMP_barrier, "GOMP_barrier_cancel GOMP_loop_end GOMP_loop_end_cancel "
                                "GOMP_sections_end GOMP_sections_end_cancel");
RB_OPENMP_NO_EFFECT(cancellation, "GOMP_cancel GOMP_cancellation_point");

RB_OPENMP(bool, GOMP_single_start, void) {
    return rb_omp_wins_single(RB_CALLER);
}

RB_OPENMP(void *, GOMP_single_copy_start, void) {
    return rb_omp_wins_single(RB_CALLER) ? NULL : rb_omp_broadcast(NULL, RB_CALLER);
}

RB_OPENMP(void, GOMP_single_copy_end, void *data) {
    rb_omp_broadcast(data, RB_CALLER);
}

/* Reports know these by their names. */
static uint32_t gomp_critical, gomp_atomic;

RB_OPENMP(void, GOMP_critical_start, void) {
    rb_omp_enter_critical(&gomp_critical, RB_CALLER);
}

RB_OPENMP(void, GOMP_critical_end, void) {
    rb_omp_leave_critical(&gomp_critical, RB_CALLER);
}

RB_OPENMP(void, GOMP_critical_name_start, void *name) {
    rb_omp_enter_critical(name, RB_CALLER);
}

RB_OPENMP(void, GOMP_critical_name_end, void *name) {
    rb_omp_leave_critical(name, RB_CALLER);
}

RB_OPENMP(void, GOMP_atomic_start, void) {
    rb_omp_enter_critical(&gomp_atomic, RB_CALLER);
}

RB_OPENMP(void, GOMP_atomic_end, void) {
    rb_omp_leave_critical(&gomp_atomic, RB_CALLER);
}

/* ---- Teams, and target regions on the host ---- */

RB_OPENMP(void, GOMP_teams_reg, rb_gomp_body *body, void *data, unsigned size, unsigned limit) {
    rb_omp_run(&(struct rb_omp_region){RB_OMP_LEAGUE, size, limit, body, data, RB_CALLER});
}

/* Within a target region gcc runs the teams as a loop around this call. They get threads as they do
 * on a GPU: each runs the whole target region, and the loop once. */
RB_OPENMP(bool, GOMP_teams4, unsigned least RB_UNUSED, unsigned most, unsigned limit, bool first) {
    const struct rb_omp_team *team = rb_omp_team();
    bool is_in_league = team->outer->member->team->region.kind == RB_OMP_LEAGUE;
    if (first && !is_in_league)
        rb_omp_begin(&(struct rb_omp_region){RB_OMP_LEAGUE, most, limit, team->region.body,
                                             team->region.argument, RB_CALLER});
    else if (!first && team->league_number == 0)
        rb_omp_end();
    return first;
}

enum { TARGET_NOWAIT = 1, MAP_KIND_MASK = 0xff, MAP_ALIGNMENT_SHIFT = 8, MAP_FIRSTPRIVATE = 12 };

/* A task's data. The copies of firstprivate variables follow the addresses. */
struct target {
    struct rb_omp_region region;
    void *addresses[];
};

static void run_target(void *data) {
    const struct target *target = data;
    if (target->region.body)
        rb_omp_run(&target->region);
}

/* Each word has a kind and a value, unless the next word is its value. */
static uint32_t thread_limit_in(const intptr_t *words) {
    enum { HAS_NEXT = 1 << 7, KIND_MASK = 0xff7f, THREAD_LIMIT = 2 << 8, VALUE_SHIFT = 16 };
    for (; words && *words; words += *words & HAS_NEXT ? 2 : 1) {
        intptr_t value = *words & HAS_NEXT ? words[1] : *words >> VALUE_SHIFT;
        if ((*words & KIND_MASK) == THREAD_LIMIT)
            return (uint32_t)RB_MAX(value, 0);
    }
    return 0;
}

static void submit_target(rb_gomp_body *body, uint32_t thread_limit, size_t count,
                          void *const *addresses, const size_t *sizes, const uint16_t *kinds,
                          unsigned flags, void *const *dependences, uintptr_t caller) {
    size_t head = sizeof(struct target) + count * sizeof *addresses, size = head;
    for (size_t i = 0; i < count; i++)
        if ((kinds[i] & MAP_KIND_MASK) == MAP_FIRSTPRIVATE)
            size += sizes[i] + (1UL << (kinds[i] >> MAP_ALIGNMENT_SHIFT));
    struct rb_omp_task *task = rb_omp_new_task(run_target, size, 1);
    struct target *target = task->data;
    rb_site site = rb_site_at(caller);
    target->region =
        (struct rb_omp_region){RB_OMP_INITIAL, 1, thread_limit, body, target->addresses, site};
    uintptr_t copy = (uintptr_t)target + head;
    for (size_t i = 0; i < count; i++) {
        target->addresses[i] = addresses[i];
        if ((kinds[i] & MAP_KIND_MASK) == MAP_FIRSTPRIVATE && addresses[i]) {
            copy = rb_round_up(copy, 1UL << (kinds[i] >> MAP_ALIGNMENT_SHIFT));
            rb_access_for(caller, addresses[i], sizes[i], 0);
            target->addresses[i] = memcpy((void *)copy, addresses[i], sizes[i]);
            copy += sizes[i];
        }
    }
    rb_gomp_depend(task, dependences, site);
    rb_omp_submit(task, flags & TARGET_NOWAIT, site);
}

RB_OPENMP(void, GOMP_target_ext, int device RB_UNUSED, rb_gomp_body *body, size_t count,
          void *const *addresses, const size_t *sizes, const uint16_t *kinds, unsigned flags,
          void *const *dependences, const intptr_t *clauses) {
    submit_target(body, thread_limit_in(clauses), count, addresses, sizes, kinds, flags,
                  dependences, RB_CALLER_ADDRESS);
}

/* The host's memory is the device's, so only the dependences remain of these. */
RB_OPENMP(void, GOMP_target_update_ext, int device RB_UNUSED, size_t count RB_UNUSED,
          void *addresses RB_UNUSED, size_t *sizes RB_UNUSED, uint16_t *kinds RB_UNUSED,
          unsigned flags, void *const *dependences) {
    submit_target(NULL, 0, 0, NULL, NULL, NULL, flags, dependences, RB_CALLER_ADDRESS);
}
RB_OPENMP_ALIASES(GOMP_target_update_ext, "GOMP_target_enter_exit_data");
RB_OPENMP_NO_EFFECT(mapping, "GOMP_target_data_ext GOMP_target_end_data "
                             "GOMP_offload_register_ver GOMP_offload_unregister_ver");
