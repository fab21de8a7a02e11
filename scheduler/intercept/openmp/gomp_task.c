/* gcc's entry points for tasks, and for their reductions. */
#include "scheduler/intercept/openmp/gomp.h"

enum task_flag {
    FINAL = 1 << 1,
    DEPENDS = 1 << 3,
    GOES_UP = 1 << 8,
    HAS_GRAIN = 1 << 9,
    DEFERRABLE = 1 << 10,
    NO_GROUP = 1 << 11,
    REDUCES = 1 << 12,
    DETACHED = 1 << 13,
    STRICT = 1 << 14
};

/* What a `depobj` holds. */
struct dependence_object {
    void *address;
    enum { OBJECT_IN = 1, OBJECT_MUTEX_SET = 4, OBJECT_SET = 5 } kind;
};

static enum rb_omp_dependence_kind kind_of(const struct dependence_object *object) {
    return object->kind == OBJECT_IN          ? RB_OMP_IN
           : object->kind == OBJECT_MUTEX_SET ? RB_OMP_MUTEX_SET
           : object->kind == OBJECT_SET       ? RB_OMP_SET
                                              : RB_OMP_OUT;
}

/* The list is [all, outs, addresses...], or [0, all, outs, mutex sets, ins, addresses...], where
 * the addresses after those three kinds are of objects. */
void rb_gomp_depend(struct rb_omp_task *task, void *const *list, rb_site site) {
    if (!list)
        return;
    const uintptr_t *counts = (const uintptr_t *)list;
    bool is_short = counts[0];
    size_t all = counts[!is_short], outs = counts[1 + !is_short];
    size_t sets = outs + (is_short ? 0 : counts[3]), ins = is_short ? all : sets + counts[4];
    void *const *addresses = list + (is_short ? 2 : 5);
    for (size_t i = 0; i < all; i++) {
        const struct dependence_object *object = addresses[i];
        if (!object && !is_short && (i < outs || i >= ins))
            rb_omp_refuse("omp_all_memory", site);
        if (i >= ins)
            rb_omp_depend(task, object->address, kind_of(object));
        else
            rb_omp_depend(task, addresses[i],
                          i < outs   ? RB_OMP_OUT
                          : i < sets ? RB_OMP_MUTEX_SET
                                     : RB_OMP_IN);
    }
}

#define TASK_PARAMETERS                                                                            \
    rb_gomp_body *body, void *data, void (*copy)(void *, void *), size_t size, size_t alignment

struct pattern {
    rb_gomp_body *body;
    void *data;
    void (*copy)(void *to, void *from); /* NULL if the bytes will do */
    size_t size, alignment;
    unsigned flags;
};

static struct rb_omp_task *new_task(const struct pattern *pattern) {
    struct rb_omp_task *task = rb_omp_new_task(pattern->body, pattern->size, pattern->alignment);
    task->is_final |= (pattern->flags & FINAL) != 0;
    if (pattern->copy)
        pattern->copy(task->data, pattern->data);
    else if (pattern->size)
        memcpy(task->data, pattern->data, pattern->size);
    return task;
}

RB_OPENMP(void, GOMP_task, TASK_PARAMETERS, bool deferrable, unsigned flags,
          void *const *dependences) {
    if (flags & DETACHED)
        rb_omp_refuse("detach", RB_CALLER);
    struct rb_omp_task *task =
        new_task(&(struct pattern){body, data, copy, size, alignment, flags});
    rb_gomp_depend(task, flags & DEPENDS ? dependences : NULL, RB_CALLER);
    rb_omp_submit(task, deferrable, RB_CALLER);
}

RB_OPENMP(void, GOMP_taskwait, void) {
    rb_omp_await_children(RB_CALLER);
}

RB_OPENMP(void, GOMP_taskwait_depend, void *const *dependences) {
    struct rb_omp_task *task = rb_omp_new_task(NULL, 0, 1);
    rb_gomp_depend(task, dependences, RB_CALLER);
    rb_omp_begin_task(task, RB_CALLER);
    rb_omp_end_task(task, RB_CALLER);
}

RB_OPENMP(void, GOMP_taskyield, void) {
    rb_omp_yield(RB_CALLER);
}

RB_OPENMP(void, GOMP_taskgroup_start, void) {
    rb_omp_begin_group();
}

RB_OPENMP(void, GOMP_taskgroup_end, void) {
    rb_omp_end_group(RB_CALLER);
}

/* ---- Reductions. Each member has a block of copies, which the compiler's code combines ---- */

struct reductions {
    size_t count;
    size_t block_size;
    uintptr_t blocks; /* holds their alignment at first */
    uintptr_t allocator;
    struct reductions *next;
    uintptr_t unused;
    uintptr_t blocks_end;
    struct variable {
        uintptr_t original, offset, unused;
    } variables[];
};

static void make_copies(struct reductions *reductions, uint32_t members) {
    for (; reductions; reductions = reductions->next) {
        size_t size = reductions->block_size * members;
        reductions->blocks =
            (uintptr_t)rb_omp_allocate(size, RB_MAX(reductions->blocks, sizeof(void *)));
        reductions->blocks_end = reductions->blocks + size;
    }
}

RB_OPENMP(void, GOMP_taskgroup_reduction_register, struct reductions *reductions) {
    make_copies(reductions, rb_omp_team()->size);
    rb_omp_task()->group->gomp_reductions = reductions;
}

RB_OPENMP(void, GOMP_taskgroup_reduction_unregister, struct reductions *reductions) {
    for (; reductions; reductions = reductions->next)
        rb_omp_free((void *)reductions->blocks);
}

/* `address` is a variable's own, or that of any member's copy. Makes it that of the caller's. */
static const struct variable *find_copy(const struct reductions *reductions, uintptr_t *address) {
    for (; reductions; reductions = reductions->next) {
        bool is_copy = *address >= reductions->blocks && *address < reductions->blocks_end;
        uintptr_t offset = (*address - reductions->blocks) % reductions->block_size;
        for (size_t i = 0; i < reductions->count; i++) {
            const struct variable *variable = &reductions->variables[i];
            if (is_copy ? variable->offset == offset : variable->original == *address) {
                *address = reductions->blocks + rb_omp_member()->number * reductions->block_size +
                           variable->offset;
                return variable;
            }
        }
    }
    return NULL;
}

RB_OPENMP(void, GOMP_task_reduction_remap, size_t count, size_t originals, uintptr_t *addresses) {
    for (size_t i = 0; i < count; i++) {
        const struct variable *variable = NULL;
        for (const struct rb_omp_group *group = rb_omp_task()->group; group && !variable;
             group = group->outer)
            variable = find_copy(group->gomp_reductions, &addresses[i]);
        if (!variable)
            rb_omp_fail_reduction(RB_CALLER);
        if (i < originals)
            addresses[count + i] = variable->original;
    }
}

static void run_with_reductions(void *argument) {
    const struct rb_omp_region *region = argument;
    rb_omp_begin_group()->gomp_reductions = *(struct reductions **)region->argument;
    region->body(region->argument);
    rb_omp_end_group(region->site);
}

RB_OPENMP(unsigned, GOMP_parallel_reductions, rb_gomp_body *body, void *data, unsigned size) {
    struct rb_omp_region region = {RB_OMP_PARALLEL, size, 0, body, data, RB_CALLER};
    size = rb_omp_size_for(&region);
    make_copies(*(struct reductions **)data, size);
    rb_omp_run(
        &(struct rb_omp_region){RB_OMP_PARALLEL, size, 0, run_with_reductions, &region, RB_CALLER});
    return size;
}

/* ---- Taskloops ---- */

/* How their tasks' data begins. */
struct loop_data {
    uint64_t first, end;
    struct reductions *reductions;
};

static void run_taskloop(struct pattern pattern, struct rb_omp_loop loop, uint64_t amount,
                         rb_site site) {
    struct rb_omp_division division = {.is_strict = pattern.flags & STRICT};
    *(pattern.flags & HAS_GRAIN ? &division.grain : &division.tasks) = amount;
    if (!(pattern.flags & NO_GROUP))
        rb_omp_begin_group();
    if (pattern.flags & REDUCES)
        ours_GOMP_taskgroup_reduction_register(((struct loop_data *)pattern.data)->reductions);
    struct rb_omp_chunk chunk;
    for (uint64_t i = 0; rb_omp_taskloop_chunk(loop.count, division, i, &chunk); i++) {
        struct rb_omp_task *task = new_task(&pattern);
        struct loop_data *data = task->data;
        data->first = rb_omp_value(&loop, chunk.first);
        data->end = rb_omp_value(&loop, chunk.end);
        rb_omp_submit(task, pattern.flags & DEFERRABLE, site);
    }
    if (!(pattern.flags & NO_GROUP))
        rb_omp_end_group(site);
}

RB_OPENMP(void, GOMP_taskloop, TASK_PARAMETERS, unsigned flags, uint64_t amount,
          int priority RB_UNUSED, long from, long to, long step) {
    run_taskloop((struct pattern){body, data, copy, size, alignment, flags},
                 rb_gomp_signed_loop(from, to, step), amount, RB_CALLER);
}

RB_OPENMP(void, GOMP_taskloop_ull, TASK_PARAMETERS, unsigned flags, uint64_t amount,
          int priority RB_UNUSED, uint64_t from, uint64_t to, uint64_t step) {
    run_taskloop((struct pattern){body, data, copy, size, alignment, flags},
                 rb_gomp_unsigned_loop(flags & GOES_UP, from, to, step), amount, RB_CALLER);
}
