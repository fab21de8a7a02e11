/* OpenMP's teams, as threads of the schedule. docs/openmp.md says what a program gets.
 *
 * This folder is one model of OpenMP, and over it the entry points that gcc (gomp_*.c), clang
 * (kmp_*.c) and programs (api.c) call. It orders only what the specification orders: handing out a
 * chunk, a `single` or a task is an event, and no synchronisation. Who gets one follows from the
 * schedule. A team of one makes no events, and so can run in hidden code too. */
#ifndef RB_INTERCEPT_OPENMP_TEAM_H
#define RB_INTERCEPT_OPENMP_TEAM_H

#include "scheduler/intercept/openmp/task.h"
#include "scheduler/intercept/openmp/work.h"

enum rb_omp_team_kind {
    RB_OMP_INITIAL, /* of one thread, outside every parallel region, or at the top of a device's */
    RB_OMP_PARALLEL,
    RB_OMP_LEAGUE /* of `teams`: each member leads an initial team */
};

struct rb_omp_region {
    enum rb_omp_team_kind kind;
    uint32_t size;         /* as the program asks; 0 if it does not */
    uint32_t thread_limit; /* likewise, for the teams within it */
    void (*body)(void *argument);
    void *argument;
    rb_site site;
};

struct rb_omp_member {
    struct rb_omp_team *team;
    uint32_t number;
    struct rb_omp_task task; /* its implicit one */
    struct rb_omp_share share;
};

struct rb_omp_team {
    struct rb_omp_region region;
    struct rb_omp_task *outer; /* that began it; NULL for a thread's first */
    uint32_t size;
    uint32_t level, active_level;
    uint64_t breadth; /* its size, times those of the teams around it */
    uint32_t league_number, league_size;
    uint32_t first_worker; /* that thread's number, which gives the team's events their objects */
    uint32_t present;      /* the members that have not left */
    struct rb_object begun;

    uint32_t arrived; /* at the barrier */
    uint32_t round;
    struct rb_object rounds[2]; /* in turns, so that a late leaver learns nothing of the next */

    struct rb_omp_queue tasks;
    struct rb_omp_shared_work work;
    struct rb_omp_member members[];
};

/* What a league gets that asks for nothing; 0 until the program sets it. */
extern struct rb_omp_leagues { uint32_t size, thread_limit; } rb_omp_leagues;

/* What the calling thread is running. */
struct rb_omp_task *rb_omp_task(void);
void rb_omp_set_task(struct rb_omp_task *task);

static inline struct rb_omp_member *rb_omp_member(void) {
    return rb_omp_task()->member;
}

static inline struct rb_omp_team *rb_omp_team(void) {
    return rb_omp_member()->team;
}

/* The size of the team that the caller would get. */
uint32_t rb_omp_size_for(const struct rb_omp_region *region);

/* The caller becomes member 0 of a new team, whose others run the body. It must do its own part,
 * and then end the region. rb_omp_run does all three. */
void rb_omp_begin(const struct rb_omp_region *region);
void rb_omp_end(void);
void rb_omp_run(const struct rb_omp_region *region);

/* A worker's whole part in a region. */
void rb_omp_take_part(struct rb_omp_member *member);

void rb_omp_barrier(rb_site site);
/* Opens the barrier if all members have arrived and all tasks are done. */
void rb_omp_check_barrier(struct rb_omp_team *team);

/* The calling thread, which is about to do something that concerns other members. */
struct rb_thread *rb_omp_self(rb_site site);

static inline uintptr_t rb_omp_object(const struct rb_omp_team *team, enum rb_team_part part) {
    return RB_TEAM_OBJECT(part, team->first_worker);
}

/* Zeroed memory that is off the program's heap, and has no past. */
void *rb_omp_allocate(size_t size, size_t alignment);
void rb_omp_free(void *memory);

/* ---- pool.c ---- */

/* Has the team's other members run by the caller's workers. The same worker is the same member each
 * time, so its threadprivate variables last. */
void rb_omp_start_workers(struct rb_omp_team *team);
/* The region that the caller began last has ended. */
void rb_omp_release_workers(void);

#endif
