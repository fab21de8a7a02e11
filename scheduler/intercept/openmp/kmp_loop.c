/* clang's entry points for loops. It makes one of sections too. Bounds are inclusive here. */
#include "scheduler/intercept/openmp/kmp.h"

enum schedule {
    STATIC_CHUNKED = 33,
    DYNAMIC = 35,
    GUIDED = 36,
    RUNTIME = 37,
    STATIC_SIMD = 45,
    GUIDED_SIMD = 46,
    RUNTIME_SIMD = 47,
    ORDERED = 32, /* is added to any of those */
    FIRST_ORDERED = 65,
    DISTRIBUTE_CHUNKED = 91,
    DISTRIBUTE = 92,
    KIND_MASK = 0xffff /* the rest says whether it is monotonic, which all are */
};

static struct rb_omp_schedule schedule_of(int32_t kind, int64_t chunk) {
    uint64_t size = (uint64_t)RB_MAX(chunk, 1);
    switch (kind) {
    case STATIC_CHUNKED:
    case STATIC_SIMD:
    case DISTRIBUTE_CHUNKED:
        return (struct rb_omp_schedule){RB_OMP_STATIC, size};
    case DYNAMIC:
        return (struct rb_omp_schedule){RB_OMP_DYNAMIC, size};
    case GUIDED:
    case GUIDED_SIMD:
        return (struct rb_omp_schedule){RB_OMP_GUIDED, size};
    case RUNTIME:
    case RUNTIME_SIMD:
        return (struct rb_omp_schedule){RB_OMP_RUNTIME, 0};
    default:
        return (struct rb_omp_schedule){RB_OMP_STATIC, 0};
    }
}

static struct rb_omp_loop loop_of(uint64_t from, uint64_t last, int64_t step, bool has_any,
                                  int32_t kind, int64_t chunk) {
    kind &= KIND_MASK;
    bool is_ordered = kind >= FIRST_ORDERED && kind < DISTRIBUTE_CHUNKED;
    uint64_t end = step > 0 ? last + 1 : last - 1;
    return (struct rb_omp_loop){
        from, (uint64_t)step, has_any ? rb_omp_count(from, end, (uint64_t)step, step > 0) : 0,
        schedule_of(is_ordered ? kind - ORDERED : kind, chunk), .is_ordered = is_ordered};
}

/* The caller's first chunk of a static loop. The compiler's code finds the others by the stride. */
struct static_part {
    struct rb_omp_chunk chunk;
    uint64_t stride;
    bool has_last;
};

static struct static_part static_part(const struct rb_omp_loop *loop, int32_t kind) {
    const struct rb_omp_member *member = rb_omp_member();
    bool is_of_league = kind == DISTRIBUTE || kind == DISTRIBUTE_CHUNKED;
    uint64_t parts = is_of_league ? member->team->league_size : member->team->size;
    uint64_t index = is_of_league ? member->team->league_number : member->number;
    uint64_t count = loop->count, size = RB_MIN(loop->schedule.chunk, count);
    if (size == 0)
        return (struct static_part){rb_omp_even_part(count, parts, index), count,
                                    index + 1 == RB_MIN(count, parts)};
    uint64_t chunks = (count - 1) / size + 1;
    struct rb_omp_chunk chunk = {index * size, (index + 1) * size};
    return (struct static_part){index < chunks ? chunk : (struct rb_omp_chunk){count, count},
                                RB_MIN(chunks, parts) * size, index == (chunks - 1) % parts};
}

#define LOOP(from, last)                                                                           \
    loop_of((uint64_t)(from), (uint64_t)(last), step,                                              \
            step > 0 ? (from) <= (last) : (from) >= (last), kind, chunk)

#define ENTRIES(suffix, name, signed_name)                                                         \
    RB_OPENMP(void, __kmpc_for_static_init_##suffix, RB_KMP_CALL, int32_t kind, int32_t *has_last, \
              name##_t *from, name##_t *last, signed_name##_t *stride, signed_name##_t step,       \
              signed_name##_t chunk) {                                                             \
        struct rb_omp_loop loop = LOOP(*from, *last);                                              \
        struct static_part part = static_part(&loop, kind & KIND_MASK);                            \
        *has_last = part.has_last;                                                                 \
        *stride = (signed_name##_t)(part.stride * loop.step);                                      \
        if (loop.count) {                                                                          \
            *from = (name##_t)rb_omp_value(&loop, part.chunk.first);                               \
            *last = (name##_t)rb_omp_value(&loop, part.chunk.end - 1);                             \
        }                                                                                          \
    }                                                                                              \
    RB_OPENMP(void, __kmpc_dispatch_init_##suffix, RB_KMP_CALL, int32_t kind, name##_t from,       \
              name##_t last, signed_name##_t step, signed_name##_t chunk) {                        \
        struct rb_omp_loop loop = LOOP(from, last);                                                \
        rb_omp_begin_loop(&loop);                                                                  \
    }                                                                                              \
    RB_OPENMP(int32_t, __kmpc_dispatch_next_##suffix, RB_KMP_CALL, int32_t *has_last,              \
              name##_t *from, name##_t *last, signed_name##_t *step) {                             \
        const struct rb_omp_share *share = &rb_omp_member()->share;                                \
        if (!rb_omp_next_chunk(RB_CALLER))                                                         \
            return false;                                                                          \
        *has_last = share->chunk.end == share->loop.count;                                         \
        *from = (name##_t)rb_omp_value(&share->loop, share->chunk.first);                          \
        *last = (name##_t)rb_omp_value(&share->loop, share->chunk.end - 1);                        \
        *step = (signed_name##_t)share->loop.step;                                                 \
        return true;                                                                               \
    }                                                                                              \
    RB_OPENMP_NO_EFFECT(iteration_##suffix, "__kmpc_dispatch_fini_" #suffix);

ENTRIES(4, int32, int32)
ENTRIES(4u, uint32, int32)
ENTRIES(8, int64, int64)
ENTRIES(8u, uint64, int64)
RB_OPENMP_NO_EFFECT(loop, "__kmpc_for_static_fini __kmpc_dispatch_deinit");

/* ---- Order among iterations ---- */

RB_OPENMP(void, __kmpc_ordered, void) {
    rb_omp_begin_ordered(RB_CALLER);
}

RB_OPENMP(void, __kmpc_end_ordered, void) {
    rb_omp_end_ordered(RB_CALLER);
}

/* clang counts each loop of a doacross nest from 0, in steps of 1. */
struct dimension {
    uint64_t from, count, step;
};

RB_OPENMP(void, __kmpc_doacross_init, RB_KMP_CALL, uint32_t depth,
          const struct dimension *dimensions) {
    rb_omp_begin_doacross(depth, RB_CALLER);
    for (uint32_t i = 0; i < depth; i++)
        rb_omp_member()->share.counts[i] = dimensions[i].count;
}

RB_OPENMP(void, __kmpc_doacross_post, RB_KMP_CALL, const uint64_t *iteration) {
    rb_omp_post_iteration(iteration, RB_CALLER);
}

RB_OPENMP(void, __kmpc_doacross_wait, RB_KMP_CALL, const uint64_t *iteration) {
    const struct rb_omp_share *share = &rb_omp_member()->share;
    for (uint32_t i = 0; i < share->dimensions; i++)
        if (iteration[i] >= share->counts[i])
            return;
    rb_omp_await_iteration(iteration, RB_CALLER);
}

RB_OPENMP_NO_EFFECT(doacross, "__kmpc_doacross_fini");
