#include "scheduler/detect/builtin/seq_cst.h"

#include "scheduler/base/lifetime.h"
#include "scheduler/detect/builtin/race.h"

/* The oldest that is kept is taken to happen before everything. */
enum { KEPT_FENCES = 16 };

static struct fences {
    struct rb_fence *ring; /* it begins with one that stands for none */
    uint32_t last;
} fences;

static struct rb_fence *fence_numbered(uint32_t number) {
    if (!fences.ring)
        fences.ring = rb_arena_allocate(KEPT_FENCES * sizeof *fences.ring);
    return &fences.ring[number % KEPT_FENCES];
}

const struct rb_fence *rb_last_fence(void) {
    return fence_numbered(fences.last);
}

void rb_keep_fence(const struct rb_thread *self) {
    const struct rb_fence *last = rb_last_fence();
    struct rb_fence *fence = fence_numbered(++fences.last);
    fence->thread = rb_number(self);
    fence->event = rb_now.events;
    rb_vclock_copy(&fence->fenced, &last->fenced);
    rb_vclock_join(&fence->fenced, &self->races.fence_released);
}

const struct rb_fence *rb_fence_before(const struct rb_thread *self) {
    const struct rb_fence *fence = rb_last_fence();
    for (uint32_t age = 1;
         age < KEPT_FENCES && !rb_happens_before(fence->thread, fence->event, self); age++)
        fence = fence_numbered(fences.last - age);
    return fence;
}
