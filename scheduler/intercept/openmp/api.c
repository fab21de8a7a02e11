/* The omp_ calls, but for those on locks. The host is the only device, and there are no places. */
#include "scheduler/base/channel.h"
#include "scheduler/core/clock.h"
#include "scheduler/intercept/openmp/entry.h"
#include "scheduler/intercept/openmp/team.h"
#include "scheduler/intercept/sync/time.h"

#include <limits.h>
#include <malloc.h>
#include <stdlib.h>

enum { MOST_LEVELS = 255 };

#define GETTER(name, value)                                                                        \
    RB_OPENMP(int, name, void) {                                                                   \
        return (int)(value);                                                                       \
    }

static struct rb_omp_controls *controls(void) {
    return &rb_omp_task()->controls;
}

/* ---- The team ---- */

GETTER(omp_get_thread_num, rb_omp_member()->number)
GETTER(omp_get_num_threads, rb_omp_team()->size)
GETTER(omp_in_parallel, rb_omp_team()->active_level > 0)
GETTER(omp_get_level, rb_omp_team()->level)
GETTER(omp_get_active_level, rb_omp_team()->active_level)
GETTER(omp_get_team_num, rb_omp_team()->league_number)
GETTER(omp_get_num_teams, rb_omp_team()->league_size)
GETTER(omp_in_final, rb_omp_task()->is_final)
GETTER(omp_in_explicit_task, rb_omp_task()->parent != NULL)
GETTER(omp_get_num_procs, rb_config.cpus)

/* NULL if there is no such level. */
static const struct rb_omp_member *ancestor_at(int level) {
    const struct rb_omp_member *member = rb_omp_member();
    if (level < 0 || level > (int)member->team->level)
        return NULL;
    while ((int)member->team->level > level)
        member = member->team->outer->member;
    return member;
}

RB_OPENMP(int, omp_get_ancestor_thread_num, int level) {
    return ancestor_at(level) ? (int)ancestor_at(level)->number : -1;
}

RB_OPENMP(int, omp_get_team_size, int level) {
    return ancestor_at(level) ? (int)ancestor_at(level)->team->size : -1;
}

/* ---- Controls ---- */

/* A library in an opaque call plans its work for the team that it will get there. */
GETTER(omp_get_max_threads, rb_is_scheduling() && !rb_self ? 1 : controls()->threads)
GETTER(omp_get_thread_limit, controls()->thread_limit)
GETTER(omp_get_dynamic, controls()->is_dynamic)
GETTER(omp_get_nested, controls()->max_active_levels > 1)
GETTER(omp_get_max_active_levels, controls()->max_active_levels)
GETTER(omp_get_supported_active_levels, MOST_LEVELS)
GETTER(omp_get_max_teams, rb_omp_leagues.size)
GETTER(omp_get_teams_thread_limit, rb_omp_leagues.thread_limit)
GETTER(omp_get_default_device, controls()->device)

RB_OPENMP(void, omp_set_num_threads, int count) {
    controls()->threads = (uint32_t)RB_MAX(count, 1);
}

RB_OPENMP(void, omp_set_dynamic, int is_dynamic) {
    controls()->is_dynamic = is_dynamic;
}

RB_OPENMP(void, omp_set_nested, int is_nested) {
    controls()->max_active_levels = is_nested ? MOST_LEVELS : 1;
}

RB_OPENMP(void, omp_set_max_active_levels, int levels) {
    if (levels >= 0)
        controls()->max_active_levels = (uint32_t)RB_MIN(levels, MOST_LEVELS);
}

RB_OPENMP(void, omp_set_num_teams, int count) {
    rb_omp_leagues.size = (uint32_t)RB_MAX(count, 0);
}

RB_OPENMP(void, omp_set_teams_thread_limit, int limit) {
    rb_omp_leagues.thread_limit = (uint32_t)RB_MAX(limit, 0);
}

RB_OPENMP(void, omp_set_default_device, int device) {
    controls()->device = device;
}

/* The highest bit of the kind asks for a monotonic schedule, which all are. */
RB_OPENMP(void, omp_set_schedule, unsigned kind, int chunk) {
    controls()->is_monotonic = kind > INT_MAX;
    kind &= INT_MAX;
    bool needs_chunk = kind == RB_OMP_DYNAMIC || kind == RB_OMP_GUIDED;
    controls()->schedule =
        (struct rb_omp_schedule){kind, chunk > 0 ? (uint64_t)chunk : needs_chunk};
}

RB_OPENMP(void, omp_get_schedule, unsigned *kind, int *chunk) {
    *kind = controls()->schedule.kind | (controls()->is_monotonic ? INT_MAX + 1U : 0);
    *chunk = (int)controls()->schedule.chunk;
}

RB_OPENMP_NO_EFFECT(queries, "omp_get_cancellation omp_get_max_task_priority omp_get_proc_bind "
                             "omp_get_num_places omp_get_place_num_procs omp_get_place_proc_ids "
                             "omp_get_partition_num_places omp_get_partition_place_nums "
                             "omp_get_num_devices omp_get_initial_device omp_get_device_num");
RB_OPENMP_NO_EFFECT(tuning, "omp_pause_resource omp_pause_resource_all kmp_set_blocktime "
                            "kmp_get_blocktime kmp_set_warnings_off kmp_set_warnings_on");
GETTER(omp_get_place_num, -1)
GETTER(omp_is_initial_device, true)
RB_OPENMP_ALIASES(omp_is_initial_device, "omp_target_is_present");

/* ---- Time ---- */

RB_OPENMP(double, omp_get_wtime, void) {
    struct timespec time = rb_read_clock(CLOCK_MONOTONIC, RB_CALLER_ADDRESS);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

RB_OPENMP(double, omp_get_wtick, void) {
    return 1e-9;
}

/* ---- Memory. An allocator that the program makes is its alignment; the others are small ---- */

enum { LEAST_ALIGNMENT = 16, DEFAULT_ALLOCATOR = 1, ALIGNMENT_TRAIT = 2 };

struct trait {
    int key;
    uintptr_t value;
};

RB_OPENMP(uintptr_t, omp_init_allocator, uintptr_t space RB_UNUSED, int count,
          const struct trait *traits) {
    uintptr_t alignment = LEAST_ALIGNMENT;
    for (int i = 0; i < count; i++)
        if (traits[i].key == ALIGNMENT_TRAIT)
            alignment = RB_MAX(alignment, traits[i].value);
    return alignment;
}

RB_OPENMP(void, omp_set_default_allocator, uintptr_t allocator) {
    controls()->allocator = allocator;
}

RB_OPENMP(uintptr_t, omp_get_default_allocator, void) {
    return controls()->allocator ?: DEFAULT_ALLOCATOR;
}

RB_OPENMP(void *, omp_aligned_alloc, size_t alignment, size_t size, uintptr_t allocator) {
    alignment = RB_MAX(RB_MAX(alignment, LEAST_ALIGNMENT), allocator ?: controls()->allocator);
    void *memory = NULL;
    return size && posix_memalign(&memory, alignment, size) == 0 ? memory : NULL;
}
RB_OPENMP_ALIASES(omp_aligned_alloc, "GOMP_alloc");

RB_OPENMP(void *, omp_alloc, size_t size, uintptr_t allocator) {
    return ours_omp_aligned_alloc(1, size, allocator);
}

RB_OPENMP(void *, omp_aligned_calloc, size_t alignment, size_t count, size_t size,
          uintptr_t allocator) {
    if (__builtin_mul_overflow(count, size, &size))
        return NULL;
    void *memory = ours_omp_aligned_alloc(alignment, size, allocator);
    return memory ? memset(memory, 0, size) : NULL;
}

RB_OPENMP(void *, omp_calloc, size_t count, size_t size, uintptr_t allocator) {
    return ours_omp_aligned_calloc(1, count, size, allocator);
}

RB_OPENMP(void *, omp_realloc, void *old, size_t size, uintptr_t allocator, uintptr_t its_own) {
    void *memory = ours_omp_aligned_alloc(1, size, allocator ?: its_own);
    if (memory && old)
        memcpy(memory, old, RB_MIN(size, malloc_usable_size(old)));
    if (memory || size == 0)
        free(old);
    return memory;
}

RB_OPENMP(void *, omp_target_alloc, size_t size) {
    return malloc(size);
}

RB_OPENMP(void, omp_free, void *memory) {
    free(memory);
}
RB_OPENMP_ALIASES(omp_free, "GOMP_free omp_target_free");

RB_OPENMP(void *, __kmpc_alloc, int thread RB_UNUSED, size_t size, uintptr_t allocator) {
    return ours_omp_aligned_alloc(1, size, allocator);
}

RB_OPENMP(void *, __kmpc_aligned_alloc, int thread RB_UNUSED, size_t alignment, size_t size,
          uintptr_t allocator) {
    return ours_omp_aligned_alloc(alignment, size, allocator);
}

RB_OPENMP(void, __kmpc_free, int thread RB_UNUSED, void *memory) {
    free(memory);
}

RB_OPENMP_NO_EFFECT(memory, "omp_destroy_allocator");

RB_OPENMP(int, omp_target_memcpy, char *to, const char *from, size_t size, size_t to_offset,
          size_t from_offset) {
    rb_access_for(RB_CALLER_ADDRESS, from + from_offset, size, 0);
    rb_access_for(RB_CALLER_ADDRESS, to + to_offset, size, RB_WRITES);
    memcpy(to + to_offset, from + from_offset, size);
    return 0;
}
