/* The siblings that name one address form *phases*, each of which waits for the one before:
 *
 *     out | in in in | out | mutexinoutset mutexinoutset | in
 *
 * A phase keeps the clocks of its tasks, so one that has long finished still orders its successors.
 */
#include "scheduler/base/lifetime.h"
#include "scheduler/intercept/openmp/team.h"

struct phase {
    struct phase *previous;
    enum rb_omp_dependence_kind kind;
    uint32_t joined, unfinished;
    bool is_held; /* a task of a mutexinoutset is running */
    struct rb_omp_dependence *last;
    struct rb_object done;
};

struct rb_omp_dependence {
    struct rb_omp_dependence *next;
    uint32_t task;
    struct phase *phase;
};

static void join(struct rb_object *record, struct rb_omp_dependence *dependence,
                 enum rb_omp_dependence_kind kind) {
    struct phase *phase = (struct phase *)record->note;
    if (!phase || phase->kind != kind || kind == RB_OMP_OUT) {
        struct phase *next = rb_arena_allocate(sizeof *next);
        *next = (struct phase){phase, .kind = kind};
        rb_omp_order_init(&next->done);
        record->note = (uintptr_t)(phase = next);
    }
    phase->joined++;
    phase->unfinished++;
    phase->last = dependence;
    dependence->phase = phase;
}

/* A task that names an address in two ways is ordered as an `out` would be. */
static void strengthen(struct rb_object *record, struct phase *phase) {
    if (phase->joined == 1) {
        phase->kind = RB_OMP_OUT;
        return;
    }
    phase->unfinished--;
    join(record, phase->last, RB_OMP_OUT);
}

void rb_omp_depend(struct rb_omp_task *task, const void *address,
                   enum rb_omp_dependence_kind kind) {
    if (task->member->team->size == 1)
        return; /* Each task has run before the next is made. */
    struct rb_object *record =
        rb_side_object(RB_SIDE_DEPENDENCE, rb_hash(rb_mix(task->parent->id), (uintptr_t)address));
    struct phase *phase = (struct phase *)record->note;
    if (phase && phase->last->task == task->id) {
        if (phase->kind != kind)
            strengthen(record, phase);
        return;
    }
    struct rb_omp_dependence *dependence = rb_arena_allocate(sizeof *dependence);
    *dependence = (struct rb_omp_dependence){task->dependences, .task = task->id};
    task->dependences = dependence;
    join(record, dependence, kind);
}

bool rb_omp_is_ready(const struct rb_omp_task *task) {
    for (const struct rb_omp_dependence *next = task->dependences; next; next = next->next)
        if (next->phase->is_held || (next->phase->previous && next->phase->previous->unfinished))
            return false;
    return true;
}

void rb_omp_take_dependences(struct rb_thread *self, const struct rb_omp_task *task) {
    for (const struct rb_omp_dependence *next = task->dependences; next; next = next->next) {
        struct phase *phase = next->phase;
        if (phase->previous)
            rb_acquire(self, &phase->previous->done);
        phase->is_held = phase->kind == RB_OMP_MUTEX_SET;
        if (phase->is_held)
            rb_acquire(self, &phase->done);
    }
}

void rb_omp_fulfil_dependences(struct rb_thread *self, const struct rb_omp_task *task) {
    for (const struct rb_omp_dependence *next = task->dependences; next; next = next->next) {
        rb_release(self, &next->phase->done);
        next->phase->is_held = false;
        next->phase->unfinished--;
    }
}
