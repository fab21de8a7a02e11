/* gcc's entry points for loops and sections. It works out a plain static schedule itself. */
#include "scheduler/intercept/openmp/gomp.h"

#include <limits.h>
#include <stdarg.h>

struct rb_omp_loop rb_gomp_signed_loop(long start, long end, long step) {
    bool has_any = step > 0 ? start < end : start > end;
    uint64_t count =
        has_any ? rb_omp_count((uint64_t)start, (uint64_t)end, (uint64_t)step, step > 0) : 0;
    return (struct rb_omp_loop){(uint64_t)start, (uint64_t)step, .count = count};
}

struct rb_omp_loop rb_gomp_unsigned_loop(bool goes_up, uint64_t start, uint64_t end,
                                         uint64_t step) {
    bool has_any = goes_up ? start < end : start > end;
    return (struct rb_omp_loop){start, step,
                                .count = has_any ? rb_omp_count(start, end, step, goes_up) : 0};
}

static bool next(uint64_t *first, uint64_t *end, rb_site site) {
    const struct rb_omp_share *share = &rb_omp_member()->share;
    if (!rb_omp_next_chunk(site))
        return false;
    *first = rb_omp_value(&share->loop, share->chunk.first);
    *end = rb_omp_value(&share->loop, share->chunk.end);
    return true;
}

#define NEXT(kind) "GOMP_loop_" kind "_next GOMP_loop_ull_" kind "_next "
#define NEXTS(kind) NEXT(kind) NEXT("ordered_" kind) NEXT("nonmonotonic_" kind)

RB_OPENMP(bool, GOMP_loop_maybe_nonmonotonic_runtime_next, uint64_t *first, uint64_t *end) {
    return next(first, end, RB_CALLER);
}
RB_OPENMP_ALIASES(GOMP_loop_maybe_nonmonotonic_runtime_next,
                  NEXTS("static") NEXTS("dynamic") NEXTS("guided")
                      NEXTS("runtime") "GOMP_loop_ull_maybe_nonmonotonic_runtime_next");
RB_OPENMP_NO_EFFECT(nowait, "GOMP_loop_end_nowait GOMP_sections_end_nowait");

/* What the many functions that begin a loop differ in. Any of the pointers may be NULL. */
struct start {
    long kind;
    uint64_t chunk;
    uint64_t *first, *end;
    const void *task_reductions;
    void **scratch; /* holds the size at first */
};

/* The highest bit of an int asks for a monotonic schedule, which all are. gcc has no `auto`, and
 * means a nonmonotonic `runtime` by its number. */
static struct rb_omp_schedule schedule_of(long kind, uint64_t chunk) {
    kind &= INT_MAX;
    return (struct rb_omp_schedule){kind > RB_OMP_GUIDED ? RB_OMP_RUNTIME : kind, chunk};
}

static bool start(struct rb_omp_loop loop, bool is_ordered, struct start how, rb_site site) {
    if (how.task_reductions)
        rb_omp_refuse("reduction(task) on a loop or on sections", site);
    loop.schedule = schedule_of(how.kind, how.chunk);
    loop.is_ordered = is_ordered;
    loop.scratch_size = how.scratch ? (uintptr_t)*how.scratch : 0;
    void *scratch = rb_omp_begin_loop(&loop);
    if (how.scratch)
        *how.scratch = scratch;
    return !how.first || next(how.first, how.end, site);
}

/* The parameters that follow a loop's bounds, in the three forms that they have, and the fields of
 * a `struct start` that they give. */
#define CHUNKED_PARAMETERS uint64_t chunk, uint64_t *first, uint64_t *after
#define CHUNKED(kind) kind, chunk, first, after, NULL, NULL
#define RUNTIME_PARAMETERS uint64_t *first, uint64_t *after
#define RUNTIME(kind) kind, 0, first, after, NULL, NULL
#define GENERAL_PARAMETERS long kind, CHUNKED_PARAMETERS, const void *reductions, void **scratch
#define GENERAL(unused) kind, chunk, first, after, reductions, scratch

#define STARTS(name, is_ordered, form, kind)                                                       \
    RB_OPENMP(bool, GOMP_loop_##name, long from, long to, long step, form##_PARAMETERS) {          \
        return start(rb_gomp_signed_loop(from, to, step), is_ordered, (struct start){form(kind)},  \
                     RB_CALLER);                                                                   \
    }                                                                                              \
    RB_OPENMP(bool, GOMP_loop_ull_##name, bool goes_up, uint64_t from, uint64_t to, uint64_t step, \
              form##_PARAMETERS) {                                                                 \
        return start(rb_gomp_unsigned_loop(goes_up, from, to, step), is_ordered,                   \
                     (struct start){form(kind)}, RB_CALLER);                                       \
    }

/* The outermost of a doacross loop's nest is the one that is shared out. */
#define DOACROSS(name, form, kind)                                                                 \
    RB_OPENMP(bool, GOMP_loop_doacross_##name, unsigned depth, const uint64_t *counts,             \
              form##_PARAMETERS) {                                                                 \
        rb_omp_begin_doacross(depth, RB_CALLER);                                                   \
        return start((struct rb_omp_loop){0, 1, .count = counts[0]}, false,                        \
                     (struct start){form(kind)}, RB_CALLER);                                       \
    }                                                                                              \
    RB_OPENMP_ALIASES(GOMP_loop_doacross_##name, "GOMP_loop_ull_doacross_" #name);

#define SCHEDULE(name, form, kind)                                                                 \
    STARTS(name, false, form, kind)                                                                \
    STARTS(ordered_##name, true, form, kind)                                                       \
    DOACROSS(name, form, kind)

SCHEDULE(start, GENERAL, )
SCHEDULE(static_start, CHUNKED, RB_OMP_STATIC)
SCHEDULE(dynamic_start, CHUNKED, RB_OMP_DYNAMIC)
SCHEDULE(guided_start, CHUNKED, RB_OMP_GUIDED)
SCHEDULE(runtime_start, RUNTIME, RB_OMP_RUNTIME)
STARTS(nonmonotonic_dynamic_start, false, CHUNKED, RB_OMP_DYNAMIC)
STARTS(nonmonotonic_guided_start, false, CHUNKED, RB_OMP_GUIDED)
STARTS(nonmonotonic_runtime_start, false, RUNTIME, RB_OMP_RUNTIME)
STARTS(maybe_nonmonotonic_runtime_start, false, RUNTIME, RB_OMP_RUNTIME)

/* ---- Order among iterations ---- */

RB_OPENMP(void, GOMP_ordered_start, void) {
    rb_omp_begin_ordered(RB_CALLER);
}

RB_OPENMP(void, GOMP_ordered_end, void) {
    rb_omp_end_ordered(RB_CALLER);
}

RB_OPENMP(void, GOMP_doacross_post, const uint64_t *iteration) {
    rb_omp_post_iteration(iteration, RB_CALLER);
}
RB_OPENMP_ALIASES(GOMP_doacross_post, "GOMP_doacross_ull_post");

RB_OPENMP(void, GOMP_doacross_wait, uint64_t outermost, ...) {
    uint64_t iteration[RB_OMP_MOST_DIMENSIONS] = {outermost};
    va_list inner;
    va_start(inner, outermost);
    for (uint32_t i = 1; i < rb_omp_member()->share.dimensions; i++)
        iteration[i] = va_arg(inner, uint64_t);
    va_end(inner);
    rb_omp_await_iteration(iteration, RB_CALLER);
}
RB_OPENMP_ALIASES(GOMP_doacross_wait, "GOMP_doacross_ull_wait");

/* ---- Sections, which are a dynamic loop from 1 ---- */

static struct rb_omp_loop sections(unsigned count) {
    return (struct rb_omp_loop){1, 1, count, .schedule = {RB_OMP_DYNAMIC, 1}};
}

static unsigned next_section(rb_site site) {
    uint64_t section, end;
    return next(&section, &end, site) ? (unsigned)section : 0;
}

RB_OPENMP(unsigned, GOMP_sections_start, unsigned count) {
    struct rb_omp_loop loop = sections(count);
    rb_omp_begin_loop(&loop);
    return next_section(RB_CALLER);
}

RB_OPENMP(unsigned, GOMP_sections2_start, unsigned count, const void *reductions, void **scratch) {
    start(sections(count), false,
          (struct start){RB_OMP_DYNAMIC, 1, NULL, NULL, reductions, scratch}, RB_CALLER);
    return next_section(RB_CALLER);
}

RB_OPENMP(unsigned, GOMP_sections_next, void) {
    return next_section(RB_CALLER);
}

/* ---- A region that is one loop ---- */

struct combined {
    rb_gomp_body *body;
    void *data;
    struct rb_omp_loop loop;
};

static void run_combined(void *argument) {
    const struct combined *combined = argument;
    rb_omp_begin_loop(&combined->loop);
    combined->body(combined->data);
}

static void run_loop(struct combined combined, unsigned size, rb_site site) {
    rb_omp_run(&(struct rb_omp_region){RB_OMP_PARALLEL, size, 0, run_combined, &combined, site});
}

/* With a `runtime` schedule the flags are where the chunk would be, and are overlooked. */
#define COMBINED(name, kind)                                                                       \
    RB_OPENMP(void, GOMP_parallel_loop_##name, rb_gomp_body *body, void *data, unsigned size,      \
              long from, long to, long step, uint64_t chunk) {                                     \
        struct combined combined = {body, data, rb_gomp_signed_loop(from, to, step)};              \
        combined.loop.schedule = (struct rb_omp_schedule){kind, chunk};                            \
        run_loop(combined, size, RB_CALLER);                                                       \
    }                                                                                              \
    RB_OPENMP_ALIASES(GOMP_parallel_loop_##name, "GOMP_parallel_loop_nonmonotonic_" #name          \
                                                 " GOMP_parallel_loop_maybe_nonmonotonic_" #name);

COMBINED(static, RB_OMP_STATIC)
COMBINED(dynamic, RB_OMP_DYNAMIC)
COMBINED(guided, RB_OMP_GUIDED)
COMBINED(runtime, RB_OMP_RUNTIME)

RB_OPENMP(void, GOMP_parallel_sections, rb_gomp_body *body, void *data, unsigned size,
          unsigned count) {
    run_loop((struct combined){body, data, sections(count)}, size, RB_CALLER);
}
