/* Tasks, their dependences and groups, and the waits in which a member runs them. */
#ifndef RB_INTERCEPT_OPENMP_TASK_H
#define RB_INTERCEPT_OPENMP_TASK_H

#include "scheduler/intercept/openmp/work.h"

struct rb_omp_dependence;

/* What the omp_set_ calls set. A task inherits them. */
struct rb_omp_controls {
    uint32_t threads, thread_limit, max_active_levels;
    struct rb_omp_schedule schedule;
    int device;
    uintptr_t allocator;
    bool is_dynamic, is_monotonic;
};

struct rb_omp_group {
    struct rb_omp_group *outer;
    uint32_t unfinished;
    struct rb_object done;
    void *gomp_reductions, *kmp_reductions; /* for the entry points' own use */
};

struct rb_omp_task {
    struct rb_omp_member *member; /* that runs it, or until then that made it */
    struct rb_omp_controls controls;
    uint32_t id;
    bool is_final;
    struct rb_omp_group *group; /* the innermost that it has begun, or else that it is in */
    uint32_t unfinished_children;
    bool has_unawaited_children;
    struct rb_object children_done;

    /* The rest is an explicit task's. */
    struct rb_omp_task *parent;
    uint32_t references; /* its own, and its children's */
    struct rb_omp_task *older, *newer;
    struct rb_omp_dependence *dependences;
    struct rb_object created;
    rb_site site;
    void (*body)(void *data);
    void *data;
};

/* Of a team. */
struct rb_omp_queue {
    struct rb_omp_task *oldest, *newest;
    uint32_t count;
    uint32_t unfinished; /* those, and the ones that members have taken */
};

/* An object that lies within a record of ours, and is only ever released and acquired. */
static inline void rb_omp_order_init(struct rb_object *order) {
    order->address = (uintptr_t)order;
}

void rb_omp_task_init(struct rb_omp_task *task, struct rb_omp_member *member,
                      const struct rb_omp_controls *controls);

/* A child of the running task, with zeroed data. It is freed once it has run. */
struct rb_omp_task *rb_omp_new_task(void (*body)(void *), size_t size, size_t alignment);
void rb_omp_drop_task(struct rb_omp_task *task);

/* Queues a new task, or runs it now if it is not `deferrable`. */
void rb_omp_submit(struct rb_omp_task *task, bool deferrable, rb_site site);

/* Around the body of a new task that the caller runs itself. */
void rb_omp_begin_task(struct rb_omp_task *task, rb_site site);
void rb_omp_end_task(struct rb_omp_task *task, rb_site site);

void rb_omp_await_children(rb_site site);
void rb_omp_yield(rb_site site);

struct rb_omp_group *rb_omp_begin_group(void);
/* Returns the group as it was, when its tasks are done. */
struct rb_omp_group rb_omp_end_group(rb_site site);

/* The caller takes part in a reduction that no group around it has. */
__attribute__((noreturn)) void rb_omp_fail_reduction(rb_site site);

/* How a taskloop of `count` iterations is divided. At most one of the first two is set. */
struct rb_omp_division {
    uint64_t grain, tasks;
    bool is_strict;
};
/* Returns false if there is no task at `index`. */
bool rb_omp_taskloop_chunk(uint64_t count, struct rb_omp_division division, uint64_t index,
                           struct rb_omp_chunk *chunk);

/* A wait during which a member runs tasks: at a barrier any, and elsewhere only the children of the
 * task that waits and the tasks of `group`, since another might wait for what it holds. */
struct rb_omp_wait {
    bool (*is_over)(const struct rb_omp_wait *wait);
    struct rb_omp_task *task; /* rb_omp_await sets it */
    const struct rb_omp_task *child;
    const struct rb_omp_group *group;
    uint32_t round;
    struct rb_range arrivals; /* only a barrier has any */
};
void rb_omp_await(struct rb_omp_wait *wait, rb_site site);

/* ---- depend.c ---- */

enum rb_omp_dependence_kind { RB_OMP_IN, RB_OMP_OUT, RB_OMP_MUTEX_SET, RB_OMP_SET };

/* Call it before a new task is submitted or begun. */
void rb_omp_depend(struct rb_omp_task *task, const void *address, enum rb_omp_dependence_kind kind);

bool rb_omp_is_ready(const struct rb_omp_task *task);
void rb_omp_take_dependences(struct rb_thread *self, const struct rb_omp_task *task);
void rb_omp_fulfil_dependences(struct rb_thread *self, const struct rb_omp_task *task);

#endif
