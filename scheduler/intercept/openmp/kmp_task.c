/* clang's entry points for tasks, and for their reductions. */
#include "scheduler/intercept/openmp/kmp.h"

enum task_flag { FINAL = 1 << 1, HAS_DESTRUCTOR = 1 << 3, DETACHED = 1 << 6 };

/* What the compiler's code knows as a task. Its private variables follow, and then what `shared`
 * points to. */
struct task {
    void *shared;
    int32_t (*routine)(int32_t thread, struct task *task);
    int32_t part;
    int32_t (*destructor)(int32_t thread, struct task *task);
};

/* Our part of the data, just before that. */
struct header {
    _Alignas(64) struct rb_omp_task *task;
    size_t size, shared_offset;
    int32_t flags;
    bool has_more; /* an untied task ends at each wait, and submits itself to go on */
};

static struct header *header_of(struct task *task) {
    return (struct header *)task - 1;
}

static void run_parts(void *data) {
    struct header *header = data;
    struct task *task = (struct task *)(header + 1);
    while (header->has_more) {
        header->has_more = false;
        task->routine(0, task);
    }
    if (header->flags & HAS_DESTRUCTOR)
        task->destructor(0, task);
}

static struct task *new_task(int32_t flags, size_t size, size_t shared_offset) {
    struct rb_omp_task *ours =
        rb_omp_new_task(run_parts, sizeof(struct header) + size, _Alignof(struct header));
    ours->is_final |= (flags & FINAL) != 0;
    struct header *header = ours->data;
    *header = (struct header){ours, size, shared_offset, flags, .has_more = false};
    return (struct task *)(header + 1);
}

RB_OPENMP(struct task *, __kmpc_omp_task_alloc, RB_KMP_CALL, int32_t flags, size_t size,
          size_t shared_size, int32_t (*routine)(int32_t, struct task *)) {
    if (flags & DETACHED)
        rb_omp_refuse("detach", RB_CALLER);
    size_t offset = rb_round_up(size, sizeof(void *));
    struct task *task = new_task(flags, offset + shared_size, offset);
    task->shared = (char *)task + offset;
    task->routine = routine;
    return task;
}
RB_OPENMP_ALIASES(__kmpc_omp_task_alloc, "__kmpc_omp_target_task_alloc");

static int32_t submit(struct task *task, bool deferrable, rb_site site) {
    struct header *header = header_of(task);
    header->has_more = true;
    if (header->task != rb_omp_task())
        rb_omp_submit(header->task, deferrable, site);
    return 0;
}

RB_OPENMP(int32_t, __kmpc_omp_task, RB_KMP_CALL, struct task *task) {
    return submit(task, true, RB_CALLER);
}

RB_OPENMP(void, __kmpc_omp_task_begin_if0, RB_KMP_CALL, struct task *task) {
    rb_omp_begin_task(header_of(task)->task, RB_CALLER);
}

RB_OPENMP(void, __kmpc_omp_task_complete_if0, RB_KMP_CALL, struct task *task) {
    run_parts(header_of(task));
    rb_omp_end_task(header_of(task)->task, RB_CALLER);
}

RB_OPENMP(int32_t, __kmpc_omp_taskwait, void) {
    rb_omp_await_children(RB_CALLER);
    return 0;
}

RB_OPENMP(int32_t, __kmpc_omp_taskyield, void) {
    rb_omp_yield(RB_CALLER);
    return 0;
}

RB_OPENMP_NO_EFFECT(affinity, "__kmpc_omp_reg_task_with_affinity");

/* ---- Dependences ---- */

struct dependence {
    const void *address;
    size_t size;
    uint8_t kind;
};

enum { IN = 1, MUTEX_SET = 4, SET = 8, ALL_MEMORY = 0x80 };

static void depend(struct rb_omp_task *task, const struct dependence *list, int32_t count,
                   enum rb_omp_dependence_kind for_mutex_set, rb_site site) {
    for (const struct dependence *next = list; next < list + count; next++) {
        if (next->kind == ALL_MEMORY)
            rb_omp_refuse("omp_all_memory", site);
        rb_omp_depend(task, next->address,
                      next->kind == IN          ? RB_OMP_IN
                      : next->kind == MUTEX_SET ? for_mutex_set
                      : next->kind == SET       ? RB_OMP_SET
                                                : RB_OMP_OUT);
    }
}

RB_OPENMP(int32_t, __kmpc_omp_task_with_deps, RB_KMP_CALL, struct task *task, int32_t count,
          const struct dependence *list) {
    depend(header_of(task)->task, list, count, RB_OMP_MUTEX_SET, RB_CALLER);
    return submit(task, true, RB_CALLER);
}

/* It also comes before an undeferred task, which then holds no set, and so must follow all of it.
 */
RB_OPENMP(void, __kmpc_omp_wait_deps, RB_KMP_CALL, int32_t count, const struct dependence *list) {
    struct rb_omp_task *task = rb_omp_new_task(NULL, 0, 1);
    depend(task, list, count, RB_OMP_OUT, RB_CALLER);
    rb_omp_begin_task(task, RB_CALLER);
    rb_omp_end_task(task, RB_CALLER);
}
RB_OPENMP_ALIASES(__kmpc_omp_wait_deps, "__kmpc_omp_taskwait_deps_51");

/* ---- Groups, and their reductions. A member makes its copy of a variable as it needs one ---- */

struct variable {
    void *shared, *original;
    size_t size;
    void (*initialise)(void *copy, void *original);
    void (*destroy)(void *copy);
    void (*combine)(void *shared, void *copy);
    uint32_t flags;
};

struct reductions {
    size_t count, members;
    void **copies; /* by variable, and then by member */
    struct variable variables[];
};

RB_OPENMP(void, __kmpc_taskgroup, void) {
    rb_omp_begin_group();
}

RB_OPENMP(void *, __kmpc_taskred_init, int32_t thread RB_UNUSED, uint32_t count,
          const struct variable *variables) {
    size_t members = rb_omp_team()->size;
    struct reductions *reductions =
        rb_omp_allocate(sizeof *reductions + count * (sizeof *variables + members * sizeof(void *)),
                        sizeof(void *));
    *reductions = (struct reductions){count, members, (void **)(reductions->variables + count)};
    for (size_t i = 0; i < count; i++)
        reductions->variables[i] = variables[i];
    rb_omp_task()->group->kmp_reductions = reductions;
    return rb_omp_task()->group;
}

/* Each member reduces its tasks' copies into its own, as a group of its own. */
RB_OPENMP(void *, __kmpc_taskred_modifier_init, RB_KMP_CALL, int32_t is_loop RB_UNUSED,
          uint32_t count, const struct variable *variables) {
    rb_omp_begin_group();
    return ours___kmpc_taskred_init(0, count, variables);
}

/* `address` is a variable's own, or that of any member's copy. Returns the caller's, or NULL. */
static void *find_copy(const struct reductions *reductions, const void *address) {
    for (size_t i = 0; reductions && i < reductions->count; i++) {
        const struct variable *variable = &reductions->variables[i];
        void **copies = reductions->copies + i * reductions->members;
        bool matches = address == variable->shared;
        for (size_t member = 0; member < reductions->members; member++)
            matches |= address == copies[member];
        if (!matches)
            continue;
        void **own = &copies[rb_omp_member()->number];
        if (!*own) {
            *own = rb_omp_allocate(variable->size, _Alignof(struct header));
            if (variable->initialise)
                variable->initialise(*own, variable->original ?: variable->shared);
        }
        return *own;
    }
    return NULL;
}

RB_OPENMP(void *, __kmpc_task_reduction_get_th_data, int32_t thread RB_UNUSED,
          const struct rb_omp_group *group, const void *address) {
    for (group = group ?: rb_omp_task()->group; group; group = group->outer) {
        void *copy = find_copy(group->kmp_reductions, address);
        if (copy)
            return copy;
    }
    rb_omp_fail_reduction(RB_CALLER);
}

RB_OPENMP(void, __kmpc_end_taskgroup, void) {
    struct reductions *reductions = rb_omp_end_group(RB_CALLER).kmp_reductions;
    for (size_t i = 0; reductions && i < reductions->count * reductions->members; i++) {
        const struct variable *variable = &reductions->variables[i / reductions->members];
        void *copy = reductions->copies[i];
        if (!copy)
            continue;
        variable->combine(variable->shared, copy);
        if (variable->destroy)
            variable->destroy(copy);
        rb_omp_free(copy);
    }
    rb_omp_free(reductions);
}
RB_OPENMP_ALIASES(__kmpc_end_taskgroup, "__kmpc_task_reduction_modifier_fini");

/* ---- Taskloops. Each task is a copy of the pattern, in which `from` and `last` lie ---- */

enum { BY_GRAIN = 1, BY_TASKS = 2 };

RB_OPENMP(void, __kmpc_taskloop, RB_KMP_CALL, struct task *pattern, int32_t deferrable,
          const int64_t *from, const int64_t *last, int64_t step, int32_t has_no_group,
          int32_t kind, uint64_t amount,
          void (*copy)(struct task *to, struct task *pattern, int32_t has_last)) {
    struct header *header = header_of(pattern);
    struct rb_omp_loop loop = {(uint64_t)*from, (uint64_t)step,
                               .count = (uint64_t)((*last - *from) / step + 1)};
    struct rb_omp_division division = {kind == BY_GRAIN ? amount : 0, kind == BY_TASKS ? amount : 0,
                                       false};
    if (!has_no_group)
        rb_omp_begin_group();
    struct rb_omp_chunk chunk;
    for (uint64_t i = 0; rb_omp_taskloop_chunk(loop.count, division, i, &chunk); i++) {
        struct task *task = new_task(header->flags, header->size, header->shared_offset);
        memcpy(task, pattern, header->size);
        task->shared = (char *)task + header->shared_offset;
        ptrdiff_t moved = (char *)task - (char *)pattern;
        *(uint64_t *)((uintptr_t)from + moved) = rb_omp_value(&loop, chunk.first);
        *(uint64_t *)((uintptr_t)last + moved) = rb_omp_value(&loop, chunk.end - 1);
        if (copy)
            copy(task, pattern, chunk.end == loop.count);
        submit(task, deferrable, RB_CALLER);
    }
    run_parts(header); /* It has none, but may have a destructor. */
    rb_omp_drop_task(header->task);
    if (!has_no_group)
        rb_omp_end_group(RB_CALLER);
}
