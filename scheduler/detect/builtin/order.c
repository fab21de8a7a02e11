#include "scheduler/detect/builtin/race.h"
#include "scheduler/detect/builtin/seq_cst.h"
#include "scheduler/detect/builtin/stores.h"

/* A thread's own entry matters only to others, so it is brought up to date only here. */
static const struct rb_vclock *published(struct rb_thread *self) {
    rb_vclock_set(&self->races.clock, self->races.column, rb_now.events);
    rb_end_recency(self);
    return &self->races.clock;
}

void rb_release(struct rb_thread *self, struct rb_object *object) {
    if (rb_likely(!self->ignores.sync))
        rb_vclock_join(&object->released, published(self));
}

void rb_acquire(struct rb_thread *self, struct rb_object *object) {
    if (rb_likely(!self->ignores.sync))
        rb_vclock_join(&self->races.clock, &object->released);
    if (rb_unlikely(self->next.op == RB_OP_JOIN))
        rb_narrow_clocks();
}

void rb_order_reset(struct rb_object *object) {
    object->released.length = 0;
}

void rb_order_start(struct rb_thread *creator, struct rb_thread *thread) {
    rb_vclock_copy_whole(&thread->races.clock, published(creator));
    thread->races.first_recent = rb_now.events + 1;
    rb_take_column(thread);
}

void rb_order_end(struct rb_thread *self) {
    self->object->released = *published(self);
    self->races.clock = (struct rb_vclock){0};
    rb_leave_column(self);
    rb_vclock_free(&self->races.fence_released);
    rb_vclock_free(&self->races.fence_acquired);
}

void rb_order_load(struct rb_thread *self, const struct rb_vclock *released, int order) {
    if (rb_likely(!self->ignores.sync))
        rb_vclock_join(rb_acquires(order) ? &self->races.clock : &self->races.fence_acquired,
                       released);
}

static void contribute(struct rb_thread *self, struct rb_object *object, int order) {
    if (rb_likely(!self->ignores.sync))
        rb_vclock_join(&object->released,
                       rb_releases(order) ? published(self) : &self->races.fence_released);
}

/* A store ends the release sequences of other threads. C++20 ends its own thread's too, but C11
 * does not, and a program that is right by either must get no report. RC11 even lets a thread take
 * its own up again, and no stale load may contradict that. */
void rb_order_store(struct rb_thread *self, struct rb_object *object, int order) {
    bool heads_one = rb_has_heard_from(&object->released, self) &&
                     (object->releaser == rb_number(self) || object->releaser == RB_NONE);
    if (rb_releases(order) || !heads_one)
        rb_order_reset(object);
    if (rb_unlikely(rb_now.keeps_stores) && !rb_releases(order) && !heads_one)
        rb_resume_release_sequence(self, object);
    /* The heads are not kept apart, but its own can have carried only what the thread knows. */
    for (uint32_t column = 0; column < object->released.length; column++)
        if (column != self->races.column)
            object->released.events[column] =
                RB_MIN(object->released.events[column], rb_vclock_get(&self->races.clock, column));
    object->releaser = rb_number(self);
    contribute(self, object, order);
}

void rb_order_update(struct rb_thread *self, struct rb_object *object, int order) {
    bool heads_one = rb_releases(order) || self->races.fence_released.length;
    if (heads_one && object->releaser != rb_number(self))
        object->releaser = object->released.length ? RB_NONE : rb_number(self);
    contribute(self, object, order);
}

void rb_order_fence(struct rb_thread *self, int order) {
    if (rb_acquires(order))
        rb_vclock_join(&self->races.clock, &self->races.fence_acquired);
    if (rb_releases(order))
        rb_vclock_copy(&self->races.fence_released, published(self));
    if (rb_unlikely(rb_now.keeps_stores) && rb_is_seq_cst(order))
        rb_keep_fence(self);
}
