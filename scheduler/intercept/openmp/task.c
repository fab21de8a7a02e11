#include "scheduler/intercept/openmp/team.h"

/* A task that finds this many in the queue runs as soon as it is ready, where it was made.
 * That bounds their memory, and the search for one that is ready.
 */
enum { MOST_QUEUED = 256 };

void rb_omp_task_init(struct rb_omp_task *task, struct rb_omp_member *member,
                      const struct rb_omp_controls *controls) {
    static uint32_t ids;
    task->member = member;
    task->controls = *controls;
    task->id = ++ids;
    task->references = 1;
    rb_omp_order_init(&task->children_done);
    rb_omp_order_init(&task->created);
}

struct rb_omp_task *rb_omp_new_task(void (*body)(void *), size_t size, size_t alignment) {
    struct rb_omp_task *parent = rb_omp_task();
    alignment = RB_MAX(alignment, _Alignof(max_align_t));
    size_t offset = rb_round_up(sizeof *parent, alignment);
    struct rb_omp_task *task = rb_omp_allocate(offset + size, alignment);
    rb_omp_task_init(task, parent->member, &parent->controls);
    task->is_final = parent->is_final;
    task->group = parent->group;
    task->parent = parent;
    parent->references++;
    task->body = body;
    task->data = (char *)task + offset;
    return task;
}

static void drop_reference(struct rb_omp_task *task) {
    if (--task->references == 0) {
        rb_vclock_free(&task->children_done.released);
        rb_vclock_free(&task->created.released);
        rb_omp_free(task);
    }
}

void rb_omp_drop_task(struct rb_omp_task *task) {
    drop_reference(task->parent);
    drop_reference(task);
}

/* ---- The queue ---- */

static struct rb_thread *change_queue(enum rb_op op, rb_site site) {
    struct rb_thread *self = rb_omp_self(site);
    rb_step(self, op, rb_omp_object(rb_omp_team(), RB_TEAM_TASKS), site);
    rb_spin_changed(self);
    return self;
}

static void enqueue(struct rb_thread *self, struct rb_omp_queue *queue, struct rb_omp_task *task) {
    rb_release(self, &task->created);
    task->older = queue->newest;
    *(queue->newest ? &queue->newest->newer : &queue->oldest) = task;
    queue->newest = task;
    queue->count++;
    queue->unfinished++;
    task->parent->unfinished_children++;
    task->parent->has_unawaited_children = true;
    if (task->group)
        task->group->unfinished++;
    rb_recheck(self->object);
}

static void dequeue(struct rb_omp_queue *queue, struct rb_omp_task *task) {
    *(task->older ? &task->older->newer : &queue->oldest) = task->newer;
    *(task->newer ? &task->newer->older : &queue->newest) = task->older;
    queue->count--;
}

/* A member at a barrier takes the oldest, as a thief does, and any other its own newest. */
static struct rb_omp_task *task_to_run(const struct rb_omp_wait *wait) {
    const struct rb_omp_queue *queue = &wait->task->member->team->tasks;
    bool is_barrier = wait->arrivals.size;
    for (struct rb_omp_task *task = is_barrier ? queue->oldest : queue->newest; task;
         task = is_barrier ? task->newer : task->older) {
        bool is_awaited = task->parent == wait->task || (wait->group && task->group == wait->group);
        if ((is_barrier || is_awaited) && rb_omp_is_ready(task))
            return task;
    }
    return NULL;
}

static void finish(struct rb_omp_task *task, rb_site site) {
    struct rb_omp_team *team = task->member->team;
    struct rb_thread *self = change_queue(RB_OP_OTHER, site);
    rb_omp_fulfil_dependences(self, task);
    rb_release(self, &task->parent->children_done);
    task->parent->unfinished_children--;
    if (task->group) {
        rb_release(self, &task->group->done);
        task->group->unfinished--;
    }
    rb_release(self, &team->rounds[team->round % 2]);
    team->tasks.unfinished--;
    rb_omp_check_barrier(team);
    rb_omp_drop_task(task);
}

/* Another member may take the task first. */
static void try_to_run_task(const struct rb_omp_wait *wait, rb_site site) {
    struct rb_thread *self = change_queue(RB_OP_UPDATE, site);
    struct rb_omp_task *task = wait->is_over(wait) ? NULL : task_to_run(wait);
    if (!task) {
        rb_event_failed(self);
        return;
    }
    task->member = wait->task->member;
    dequeue(&task->member->team->tasks, task);
    rb_acquire(self, &task->created);
    rb_omp_take_dependences(self, task);
    rb_recheck(self->object);
    rb_omp_set_task(task);
    task->body(task->data);
    rb_omp_set_task(wait->task);
    finish(task, task->site);
}

static bool can_go_on(const struct rb_thread *thread) {
    const struct rb_omp_wait *wait = (const struct rb_omp_wait *)thread->wait.data;
    return wait->is_over(wait) || task_to_run(wait);
}

/* Returns whether the wait is over. */
static bool look_at_queue(const struct rb_omp_wait *wait, rb_site site) {
    static const struct rb_wait at_barrier = {"at its team's barrier", can_go_on, .awaited = NULL};
    static const struct rb_wait for_tasks = {"for tasks", can_go_on, .awaited = NULL};
    struct rb_thread *self = rb_omp_self(site);
    rb_announce(self, RB_OP_WAKE, rb_omp_object(rb_omp_team(), RB_TEAM_TASKS), site);
    self->next.writes = wait->child != NULL; /* It is about to take that one's dependences. */
    self->next.ranges = &wait->arrivals;
    self->next.range_count = wait->arrivals.size != 0;
    self->wait.data = (uintptr_t)wait;
    rb_point_when(self, wait->arrivals.size ? &at_barrier : &for_tasks, RB_FOREVER);
    self->next.range_count = 0;
    return wait->is_over(wait);
}

void rb_omp_await(struct rb_omp_wait *wait, rb_site site) {
    wait->task = rb_omp_task();
    while (!look_at_queue(wait, site))
        try_to_run_task(wait, site);
}

/* ---- Tasks that run where they are made ---- */

static bool is_child_ready(const struct rb_omp_wait *wait) {
    return rb_omp_is_ready(wait->child);
}

void rb_omp_begin_task(struct rb_omp_task *task, rb_site site) {
    if (task->dependences) {
        rb_omp_await(&(struct rb_omp_wait){is_child_ready, .child = task}, site);
        rb_omp_take_dependences(rb_self, task);
        rb_recheck(rb_self->object);
    }
    rb_omp_set_task(task);
}

void rb_omp_end_task(struct rb_omp_task *task, rb_site site) {
    rb_omp_set_task(task->parent);
    if (task->dependences) {
        struct rb_thread *self = change_queue(RB_OP_OTHER, site);
        rb_omp_fulfil_dependences(self, task);
        rb_recheck(self->object);
    }
    rb_omp_drop_task(task);
}

void rb_omp_submit(struct rb_omp_task *task, bool deferrable, rb_site site) {
    struct rb_omp_team *team = task->member->team;
    task->site = site;
    if (deferrable && team->size > 1 && !task->parent->is_final) {
        struct rb_thread *self = change_queue(RB_OP_SIGNAL, site);
        if (team->tasks.count < MOST_QUEUED) {
            enqueue(self, &team->tasks, task);
            return;
        }
    }
    rb_omp_begin_task(task, site);
    task->body(task->data);
    rb_omp_end_task(task, site);
}

/* ---- Waits ---- */

static bool are_children_done(const struct rb_omp_wait *wait) {
    return wait->task->unfinished_children == 0;
}

void rb_omp_await_children(rb_site site) {
    struct rb_omp_task *task = rb_omp_task();
    if (!task->has_unawaited_children)
        return;
    rb_omp_await(&(struct rb_omp_wait){.is_over = are_children_done}, site);
    rb_acquire(rb_self, &task->children_done);
    task->has_unawaited_children = false;
}

void rb_omp_yield(rb_site site) {
    struct rb_omp_task *task = rb_omp_task();
    if (rb_self)
        rb_step(rb_self, RB_OP_YIELD, 0, site);
    if (task->unfinished_children)
        try_to_run_task(&(struct rb_omp_wait){are_children_done, .task = task}, site);
}

struct rb_omp_group *rb_omp_begin_group(void) {
    struct rb_omp_group *group = rb_omp_allocate(sizeof *group, _Alignof(max_align_t));
    group->outer = rb_omp_task()->group;
    rb_omp_order_init(&group->done);
    return rb_omp_task()->group = group;
}

static bool is_group_done(const struct rb_omp_wait *wait) {
    return wait->group->unfinished == 0;
}

struct rb_omp_group rb_omp_end_group(rb_site site) {
    struct rb_omp_group *group = rb_omp_task()->group;
    if (rb_omp_team()->size > 1) {
        rb_omp_await(&(struct rb_omp_wait){is_group_done, .group = group}, site);
        rb_acquire(rb_self, &group->done);
    }
    rb_vclock_free(&group->done.released);
    struct rb_omp_group ended = *group;
    rb_omp_task()->group = group->outer;
    rb_omp_free(group);
    return ended;
}

void rb_omp_fail_reduction(rb_site site) {
    rb_fail(RB_MISUSE, site, "names it", "a task's in_reduction names what no group reduces");
}

bool rb_omp_taskloop_chunk(uint64_t count, struct rb_omp_division division, uint64_t index,
                           struct rb_omp_chunk *chunk) {
    if (division.grain && division.is_strict) {
        uint64_t first = RB_MIN(index * division.grain, count);
        *chunk = (struct rb_omp_chunk){first, first + RB_MIN(division.grain, count - first)};
        return first < count;
    }
    uint64_t tasks = division.grain ? RB_MAX(count / division.grain, 1)
                                    : (division.tasks ?: rb_omp_team()->size);
    *chunk = rb_omp_even_part(count, tasks, index);
    return index < RB_MIN(tasks, count);
}
