#include "scheduler/detect/builtin/race.h"

/* gcc adds flags, such as for lock elision, above the order. */
enum { ORDER_MASK = 0xff };

static bool acquires(int order) {
    return (order & ORDER_MASK) != __ATOMIC_RELAXED && (order & ORDER_MASK) != __ATOMIC_RELEASE;
}

static bool releases(int order) {
    return (order & ORDER_MASK) >= __ATOMIC_RELEASE;
}

/* A thread's own entry matters only to others, so it is brought up to date only here. */
static const struct rb_vclock *published(struct rb_thread *self) {
    rb_vclock_set(&self->races.clock, rb_number(self), rb_now.events);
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
}

void rb_order_reset(struct rb_object *object) {
    object->released.length = 0;
}

void rb_order_start(struct rb_thread *creator, struct rb_thread *thread) {
    rb_vclock_copy(&thread->races.clock, published(creator));
}

void rb_order_end(struct rb_thread *self) {
    self->object->released = *published(self);
    self->races.clock = (struct rb_vclock){0};
    rb_vclock_free(&self->races.fence_released);
    rb_vclock_free(&self->races.fence_acquired);
}

void rb_order_load(struct rb_thread *self, struct rb_object *object, int order) {
    if (rb_likely(!self->ignores.sync))
        rb_vclock_join(acquires(order) ? &self->races.clock : &self->races.fence_acquired,
                       &object->released);
}

static void contribute(struct rb_thread *self, struct rb_object *object, int order) {
    if (rb_likely(!self->ignores.sync))
        rb_vclock_join(&object->released,
                       releases(order) ? published(self) : &self->races.fence_released);
}

/* A store ends the release sequences of other threads. C++20 ends its own thread's too, but C11
 * does not, and a program that is right by either must get no report. */
void rb_order_store(struct rb_thread *self, struct rb_object *object, int order) {
    bool heads_one = rb_vclock_get(&object->released, rb_number(self)) != 0 &&
                     (object->releaser == rb_number(self) || object->releaser == RB_NONE);
    if (releases(order) || !heads_one)
        rb_order_reset(object);
    /* The heads are not kept apart, but its own can have carried only what the thread knows. */
    for (uint32_t thread = 0; thread < object->released.length; thread++)
        if (thread != rb_number(self))
            object->released.events[thread] =
                RB_MIN(object->released.events[thread], rb_vclock_get(&self->races.clock, thread));
    object->releaser = rb_number(self);
    contribute(self, object, order);
}

void rb_order_update(struct rb_thread *self, struct rb_object *object, int order) {
    bool heads_one = releases(order) || self->races.fence_released.length;
    if (heads_one && object->releaser != rb_number(self))
        object->releaser = object->released.length ? RB_NONE : rb_number(self);
    contribute(self, object, order);
}

void rb_order_fence(struct rb_thread *self, int order) {
    if (acquires(order))
        rb_vclock_join(&self->races.clock, &self->races.fence_acquired);
    if (releases(order))
        rb_vclock_copy(&self->races.fence_released, published(self));
}
