#include "scheduler/core/thread.h"

#include "scheduler/arch/thread_layout.h"
#include "scheduler/base/channel.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/core/clock.h"
#include "scheduler/core/runnable.h"

struct rb_threads rb_threads;
RB_TRAVELS uint32_t rb_thread_ids;
struct rb_now rb_now;
_Thread_local struct rb_calls rb_calls;
const struct rb_carrier *rb_carrier;

static struct {
    struct rb_thread **tenants; /* the last thread of each slot */
    uint32_t *vacant;
    uint32_t used;
    uint32_t vacant_count;
} slots;

void rb_threads_init(const struct rb_carrier *carrier) {
    rb_carrier = carrier;
    rb_threads.all = rb_reserve_kept(RB_MAX_THREADS * sizeof(void *));
    slots.tenants = rb_reserve_kept(RB_MAX_LIVE_THREADS * sizeof(void *));
    slots.vacant = rb_reserve_kept(RB_MAX_LIVE_THREADS * sizeof *slots.vacant);
}

static void release(uint32_t slot) {
    if (rb_carrier->release)
        rb_carrier->release(&slots.tenants[slot]->carrier);
}

static uint32_t take_slot(struct rb_extent *used) {
    if (slots.vacant_count) {
        uint32_t slot = slots.vacant[--slots.vacant_count];
        release(slot);
        *used = rb_slot_memory(slot, slots.tenants[slot]->carrier.stack_size);
        return slot;
    }
    if (slots.used == RB_MAX_LIVE_THREADS)
        rb_refuse("the program has more than the limit of %d threads alive or not yet joined",
                  RB_MAX_LIVE_THREADS);
    return slots.used++;
}

struct rb_extent rb_thread_enrol(struct rb_thread *thread, uint32_t parent, size_t stack_size) {
    rb_need_search();
    if (rb_thread_ids == RB_MAX_THREADS)
        rb_refuse("the program starts more than the limit of %d threads in one schedule",
                  RB_MAX_THREADS);
    thread->next.thread = rb_threads.count;
    thread->life.id = rb_thread_ids++;
    thread->races.identity = (uint64_t)rb_threads.count << 32;
    thread->next.parent = parent;
    thread->wait.deadline = RB_FOREVER;
    struct rb_extent used = {0};
    thread->carrier.slot = take_slot(&used);
    thread->carrier.handle = rb_slot_handle(thread->carrier.slot);
    thread->carrier.stack_size = rb_slot_prepare(thread->carrier.slot, stack_size);
    slots.tenants[thread->carrier.slot] = thread;
    rb_threads.all[rb_threads.count++] = thread;
    rb_threads.live++;
    thread->next.state = RB_THREAD_BLOCKED;
    rb_set_state(thread, RB_THREAD_RUNNABLE);
    return used;
}

void rb_thread_finished(struct rb_thread *self) {
    rb_threads.live--;
    rb_set_state(self, RB_THREAD_FINISHED);
}

void rb_thread_retire(struct rb_thread *thread) {
    thread->life.retired = true;
    rb_vclock_free(&thread->object->released);
    /* The C library keeps pointers into main's stack. */
    if (rb_number(thread) != 0)
        slots.vacant[slots.vacant_count++] = thread->carrier.slot;
}

struct rb_thread *rb_thread_owning(uintptr_t address) {
    uint32_t slot = rb_slot_at(address);
    return slot < slots.used ? slots.tenants[slot] : NULL;
}

struct rb_thread *rb_thread_of(pthread_t handle) {
    /* What a library's constructor took for the main thread. */
    if (handle == rb_first_thread_handle())
        return rb_threads.all[0];
    struct rb_thread *thread = rb_thread_owning(handle);
    bool is_here = thread && !thread->life.retired && !thread->life.left_behind;
    return is_here && thread->carrier.handle == handle ? thread : NULL;
}

struct rb_thread *rb_thread_with_global_id(uint32_t id) {
    if (rb_likely(id < rb_threads.count && rb_threads.all[id]->life.id == id))
        return rb_threads.all[id]->life.left_behind ? NULL : rb_threads.all[id];
    for (uint32_t i = 0; i < rb_threads.count; i++)
        if (rb_threads.all[i]->life.id == id && !rb_threads.all[i]->life.left_behind)
            return rb_threads.all[i];
    return NULL;
}

/* Takes a thread that will never run again out of whatever it waits in. */
static void abandon(struct rb_thread *thread) {
    if (thread->next.state == RB_THREAD_FINISHED)
        return;
    if (thread->wait.kind && thread->wait.deadline != RB_FOREVER && !thread->wait.expired)
        rb_timer_remove(thread);
    if (thread->wait.kind)
        thread->object->waiters = NULL;
    if (thread->sleep.on)
        thread->sleep.on->sleepers = NULL;
    rb_thread_finished(thread);
}

/* Their stacks stay as they are, and their slots taken: the real threads are gone. */
void rb_threads_leave_behind(struct rb_thread *self, uint32_t id) {
    for (uint32_t i = 0; i < rb_threads.count; i++) {
        struct rb_thread *thread = rb_threads.all[i];
        thread->life.left_behind = thread != self;
        if (thread != self)
            abandon(thread);
    }
    slots.vacant_count = 0;
    rb_threads.main = self;
    rb_threads.kernel = NULL;
    self->life.id = id;
    memset(self->choices_made, 0, sizeof self->choices_made);
}

void rb_threads_forget(struct rb_thread *self) {
    if (rb_threads.kernel)
        abandon(rb_threads.kernel);
    rb_threads.kernel = NULL;
    for (uint32_t slot = 1; slot < slots.used; slot++)
        release(slot);
    slots.used = rb_threads.count = rb_thread_ids = 1;
    slots.vacant_count = 0;

    /* What the program has set up stays. Everything else starts again. */
    *self = (struct rb_thread){.next = self->next,
                               .ignores = self->ignores,
                               .wait.deadline = RB_FOREVER,
                               .locks = self->locks,
                               .signals = self->signals,
                               .cancellation = self->cancellation,
                               .life = self->life,
                               .settings = self->settings,
                               .cpu_time = self->cpu_time,
                               .carrier = self->carrier,
                               .unswitchable = self->unswitchable};
    for (size_t i = 0; i < RB_MAX_HELD; i++)
        self->locks.held[i].event = 0;
}
