/* The interface of a strategy, built in or loaded with '--scheduler ./mine.so'.
 *
 * A strategy runs inside the program under test, one call at a time. It must not allocate, lock or
 * make system calls, and what it answers must follow from its arguments alone. Later versions of
 * this header only add fields at the ends of structures.
 */
#ifndef RACEBENCH_STRATEGY_H
#define RACEBENCH_STRATEGY_H

#include <racebench/annotate.h>
#include <racebench/event.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RB_STRATEGY_VERSION 1

/* Stands for no thread, no index and no bound. */
#define RB_NONE UINT32_MAX

enum rb_thread_state {
    RB_THREAD_RUNNABLE,
    RB_THREAD_BLOCKED,    /* offered only if `stalls` */
    RB_THREAD_GIVING_WAY, /* it spins, or has had a long turn: not offered for now */
    RB_THREAD_FINISHED
};

/* The next event of a thread. */
struct rb_event {
    uint32_t thread; /* 0 is main; the others are numbered as they are created */
    uint32_t parent; /* who created the thread; RB_NONE for main */
    rb_site entry;   /* the thread's start routine */
    rb_site site;
    uint32_t context; /* a hash of the calls that led to `site` */
    uint8_t op;       /* enum rb_op */
    uint8_t state;    /* enum rb_thread_state */
    bool writes;
    bool stalls; /* a timed wait or sleep: choosing it moves the clock to its deadline */
    /* What it touches: `size` bytes from `object`, an address made the same in every run. Threads,
     * descriptors and the clock have numbers that no memory has. `size` is 0 if there is nothing.
     */
    uint64_t object;
    uint64_t size;
    /* What else it touches, as an opaque call does. Valid until the event has run. */
    const struct rb_range *ranges;
    size_t range_count;
    bool timed; /* a wait or sleep with a deadline, whether or not it may stall just now */
};

/* A moment at which any offered thread may run next. There is a call at every point, also when one
 * thread is offered, unless only spinning threads can run or a trace dictates the order. */
struct rb_point {
    const struct rb_event *const *offered; /* in no particular order, but the same in every run */
    uint32_t offered_count;                /* at least 1 */
    uint32_t current; /* the index in `offered` of the thread that ran last, or RB_NONE */
    const struct rb_event *const *threads; /* every thread so far, by number */
    uint32_t thread_count;
    uint32_t step;    /* the calls of `choose` before this one */
    uint32_t yielder; /* a thread that has just begun to give way, or RB_NONE */
    bool last_wrote;  /* false if the last chosen event only read, as a failed compare-and-swap */
};

struct rb_schedule {
    uint64_t seed;
    uint32_t index;       /* the schedules of this block before this one */
    uint32_t preemptions; /* --preemptions, or RB_NONE */
    /* Zeroed memory, aligned to 16 bytes, that lasts until `learn` returns. It cannot fail. */
    void *(*allocate)(size_t size);
};

struct rb_outcome {
    bool failed;     /* there was a finding other than a data race */
    bool new_points; /* new sites raced, so later schedules have points that this one had not */
    bool new_pairs;  /* two sites conflicted in an order that is new to this block */
    uint64_t order;  /* equal for schedules that ran their conflicting points in the same order */
    const struct rb_event *const *threads; /* as the schedule left them */
    uint32_t thread_count;
    void (*warn)(const char *text); /* adds a line to the report's warnings */
};

struct rb_strategy {
    uint32_t version; /* RB_STRATEGY_VERSION */
    const char *name;
    /* The bytes of `memory`, which holds what one block has learned and starts as zeros. */
    size_t memory_size;
    /* If set, racebench draws no random number of its own, so the same answers give the same
     * schedule whatever the seed, and every timer within --max-stall is offered. */
    bool systematic;

    /* Returns the state of one schedule, which the other functions get. */
    void *(*begin)(const void *memory, const struct rb_schedule *schedule);
    /* Returns an index in `point->offered`. */
    uint32_t (*choose)(void *state, const struct rb_point *point);
    /* Optional: returns a value below `bound`. Without it racebench draws one. */
    uint32_t (*decide)(void *state, enum rb_choice_kind kind, uint32_t bound);
    /* Optional, and the only place to change `memory`. Returns false when no schedule is left. */
    bool (*learn)(void *memory, void *state, const struct rb_outcome *outcome);
};

/* What a plug-in defines. */
extern const struct rb_strategy rb_strategy_plugin;

/* Scrambles the bits of a number: the finaliser of SplitMix64. */
static inline uint64_t rb_mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* The next random number of a generator whose state may start as any value, such as the seed. */
static inline uint64_t rb_draw(uint64_t *generator) {
    return rb_mix(*generator += 0x9e3779b97f4a7c15U);
}

static inline uint32_t rb_draw_below(uint64_t *generator, uint32_t bound) {
    return (uint32_t)(((rb_draw(generator) >> 32) * bound) >> 32);
}

/* Whether `event` touches these bytes, and either it or the other side writes them. */
static inline bool rb_touches(const struct rb_event *event, uint64_t object, uint64_t size,
                              bool writes) {
    for (size_t i = 0; i < event->range_count; i++) {
        const struct rb_range *range = &event->ranges[i];
        uint64_t start = (uintptr_t)range->start;
        if ((writes || range->written) && start < object + size && object < start + range->size)
            return true;
    }
    return (writes || event->writes) && event->object < object + size &&
           object < event->object + event->size;
}

/* Whether the order of two events of different threads can matter. */
static inline bool rb_conflict(const struct rb_event *a, const struct rb_event *b) {
    for (size_t i = 0; i < a->range_count; i++)
        if (rb_touches(b, (uintptr_t)a->ranges[i].start, a->ranges[i].size, a->ranges[i].written))
            return true;
    return a->op == RB_OP_EXIT || b->op == RB_OP_EXIT ||
           rb_touches(b, a->object, a->size, a->writes);
}

#ifdef __cplusplus
}
#endif

#endif
