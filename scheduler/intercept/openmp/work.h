/* Work that a team's members share out: loops, `single`, and the order among iterations. */
#ifndef RB_INTERCEPT_OPENMP_WORK_H
#define RB_INTERCEPT_OPENMP_WORK_H

#include "scheduler/intercept/intercept.h"

struct rb_omp_member;
struct rb_omp_work;

/* The values are those of omp_sched_t. */
enum rb_omp_schedule_kind { RB_OMP_RUNTIME, RB_OMP_STATIC, RB_OMP_DYNAMIC, RB_OMP_GUIDED };

struct rb_omp_schedule {
    enum rb_omp_schedule_kind kind; /* any other is static */
    uint64_t chunk;                 /* 0 if there is none */
};

/* Iterations are counted from 0. Their values wrap around, which serves every type of index. */
struct rb_omp_loop {
    uint64_t start, step, count;
    struct rb_omp_schedule schedule;
    bool is_ordered;
    size_t scratch_size; /* of zeroed memory that the members share until their next loop */
};

struct rb_omp_chunk {
    uint64_t first, end;
};

/* Of a team. */
struct rb_omp_shared_work {
    struct rb_omp_work *first;
    uint64_t singles;
    void *broadcast;
};

enum { RB_OMP_MOST_DIMENSIONS = 16 };

/* Of a member. */
struct rb_omp_share {
    struct rb_omp_loop loop;
    struct rb_omp_chunk chunk;
    uint64_t chunks_taken;
    bool has_turn_to_come;    /* its chunk is one of an ordered loop, and has not passed that on */
    struct rb_omp_work *work; /* of its last loop that had any */
    uint64_t singles;
    uint64_t doacross;                       /* the id of its doacross loop, */
    uint32_t dimensions;                     /* the loops in its nest, */
    uint64_t counts[RB_OMP_MOST_DIMENSIONS]; /* and their iterations, if the compiler needs them */
};

/* The iterations from `start` towards `end`, and short of it. The caller knows that there are any.
 */
static inline uint64_t rb_omp_count(uint64_t start, uint64_t end, uint64_t step, bool goes_up) {
    return 1 + (goes_up ? (end - start - 1) / step : (start - end - 1) / -step);
}

static inline uint64_t rb_omp_value(const struct rb_omp_loop *loop, uint64_t iteration) {
    return loop->start + iteration * loop->step;
}

/* The one at `index` of so many parts, whose sizes differ by one at most. */
struct rb_omp_chunk rb_omp_even_part(uint64_t count, uint64_t parts, uint64_t index);

/* Returns the loop's scratch memory. */
void *rb_omp_begin_loop(const struct rb_omp_loop *loop);
/* Returns false when the caller's part is done. Otherwise its share has the chunk. */
bool rb_omp_next_chunk(rb_site site);
void rb_omp_leave_work(struct rb_omp_member *member);

void rb_omp_begin_ordered(rb_site site);
void rb_omp_end_ordered(rb_site site);

/* The caller's next loop is a doacross nest of so many. An iteration has a count for each. */
void rb_omp_begin_doacross(uint32_t dimensions, rb_site site);
void rb_omp_post_iteration(const uint64_t *iteration, rb_site site);
void rb_omp_await_iteration(const uint64_t *iteration, rb_site site);

/* Whether the caller is the first at this `single`. */
bool rb_omp_wins_single(rb_site site);
/* A barrier, after which all have the `data` of the member that brought any. */
void *rb_omp_broadcast(void *data, rb_site site);

#endif
