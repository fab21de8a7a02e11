#include "scheduler/core/thread.h"

#include "scheduler/carrier/slot.h"
#include "scheduler/core/arena.h"
#include "scheduler/core/cleanup.h"
#include "scheduler/core/runnable.h"
#include "scheduler/core/step.h"
#include "scheduler/core/system.h"
#include "scheduler/detect/order.h"
#include "scheduler/detect/race.h"
#include "scheduler/report/channel.h"

#include <stdlib.h>

_Thread_local struct rb_thread *rb_self;
_Thread_local struct rb_calls rb_calls;
struct rb_threads rb_threads;

/* Main outlives the snapshot, and the arena does not. */
static struct rb_thread main_thread;
static void (*main_body)(void);

static struct {
    struct rb_thread **tenants; /* the last thread of each slot */
    uint32_t *vacant;
    uint32_t used;
    uint32_t vacant_count;
} slots;

void rb_threads_init(void) {
    rb_threads.all = rb_reserve(RB_MAX_THREADS * sizeof(void *), false);
    slots.tenants = rb_reserve(RB_MAX_LIVE_THREADS * sizeof(void *), false);
    slots.vacant = rb_reserve(RB_MAX_LIVE_THREADS * sizeof *slots.vacant, false);
}

static uint32_t take_slot(void) {
    if (slots.vacant_count) {
        uint32_t slot = slots.vacant[--slots.vacant_count];
        rb_carrier->release(slots.tenants[slot]);
        struct rb_extent memory = rb_slot_memory(slot, slots.tenants[slot]->seat.stack_size);
        rb_forget_accesses(memory.start, memory.end - memory.start);
        return slot;
    }
    if (slots.used == RB_MAX_LIVE_THREADS)
        rb_refuse("the program has more than the limit of %d threads alive or not yet joined",
                  RB_MAX_LIVE_THREADS);
    return slots.used++;
}

static void enrol(struct rb_thread *thread, uint32_t parent, size_t stack_size) {
    if (rb_threads.count == RB_MAX_THREADS)
        rb_refuse("the program starts more than the limit of %d threads in one schedule",
                  RB_MAX_THREADS);
    thread->next.thread = rb_threads.count;
    thread->identity = (uint64_t)rb_threads.count << 32;
    thread->next.parent = parent;
    thread->deadline = RB_FOREVER;
    thread->seat.slot = take_slot();
    thread->seat.stack_size = rb_slot_prepare(thread->seat.slot, stack_size);
    slots.tenants[thread->seat.slot] = thread;
    rb_threads.all[rb_threads.count++] = thread;
    rb_threads.live++;
    rb_runnable_add(thread);
}

static void enter_main(struct rb_thread *self) {
    rb_self = self;
    main_body();
}

void rb_run_main_thread(void (*body)(void)) {
    main_body = body;
    enrol(&main_thread, RB_NONE, rb_main_stack_size());
    rb_now.thread = &main_thread;
    main_thread.seat.entry = enter_main;
    rb_carrier->run_main(&main_thread);
    __builtin_unreachable();
}

static void enter(struct rb_thread *self) {
    rb_self = self;
    rb_resume(self);
    rb_thread_run(self);
}

struct rb_thread *rb_thread_create(struct rb_thread *creator, void *(*routine)(void *),
                                   void *argument, size_t stack_size) {
    struct rb_thread *thread = rb_allocate(sizeof *thread);
    thread->routine = routine;
    thread->argument = argument;
    thread->signals.blocked = creator->signals.blocked;
    thread->create_site = creator->next.site;
    thread->create_event = rb_now.events;
    thread->history = rb_hash(creator->history, RB_OP_START);
    thread->next.entry = rb_site_at((uintptr_t)routine);
    thread->seat.entry = enter;
    enrol(thread, rb_number(creator), stack_size);

    rb_announce(thread, RB_OP_START, RB_THREAD_OBJECT(rb_number(thread)), thread->next.entry);
    thread->next.context = 0;
    thread->object = rb_object_at(thread->address);
    rb_order_start(creator, thread);
    rb_hide();
    rb_carrier->start(thread);
    rb_self = creator;
    return thread;
}

static void finish(void *thread) {
    struct rb_thread *self = thread;
    if (!rb_now.thread)
        exit(0); /* It is the only thread of a child process. */
    rb_run_thread_destructors();
    if (rb_threads.live == 1)
        rb_exit_program(0, self->next.entry);

    rb_step(self, RB_OP_END, RB_THREAD_OBJECT(rb_number(self)), self->next.entry);
    if (rb_threads.live == 1)
        rb_exit_program(0, self->next.entry);
    rb_order_end(self);
    rb_threads.live--;
    rb_set_state(self, RB_THREAD_FINISHED);
    rb_recheck(self->object);
    for (uint32_t i = 0; i < self->held_count; i++)
        rb_recheck(rb_object_at(self->held[i].address));
    if (self->detached)
        rb_thread_retire(self);
    rb_leave(self);
}

void rb_thread_run(struct rb_thread *self) {
    pthread_cleanup_push(finish, self);
    self->outermost_frame = rb_stack_pointer();
    self->result = self->routine(self->argument);
    pthread_cleanup_pop(1);
    __builtin_unreachable();
}

void rb_thread_retire(struct rb_thread *thread) {
    thread->seat.retired = true;
    rb_vclock_free(&thread->object->released);
    /* The C library keeps pointers into main's stack. */
    if (thread != &main_thread)
        slots.vacant[slots.vacant_count++] = thread->seat.slot;
}

struct rb_thread *rb_thread_owning(uintptr_t address) {
    uint32_t slot = rb_slot_at(address);
    return slot < slots.used ? slots.tenants[slot] : NULL;
}

struct rb_thread *rb_thread_of(pthread_t handle) {
    /* What a library's constructor took for the main thread. */
    if (handle == rb_first_thread_handle())
        return &main_thread;
    struct rb_thread *thread = rb_thread_owning(handle);
    return thread && !thread->seat.retired && rb_slot_handle(thread->seat.slot) == handle ? thread
                                                                                          : NULL;
}

void rb_threads_forget(struct rb_thread *self) {
    for (uint32_t slot = 1; slot < slots.used; slot++)
        rb_carrier->release(slots.tenants[slot]);
    slots.used = rb_threads.count = 1;
    slots.vacant_count = 0;

    self->clock = self->fence_released = self->fence_acquired = (struct rb_vclock){0};
    self->recent_after = self->last_event = 0;
    self->plain_writes = self->footprint = 0;
    self->history = 0;
    self->object = NULL;
    self->spin = (struct rb_spin){0};
    memset(self->choices_made, 0, sizeof self->choices_made);
    for (size_t i = 0; i < RB_MAX_HELD; i++)
        self->held[i].event = 0;
}

void rb_note_locked(struct rb_thread *self, const void *lock) {
    if (self->held_count == RB_MAX_HELD)
        self->held_unlisted++;
    else
        self->held[self->held_count++] =
            (struct rb_held){(uintptr_t)lock, self->next.site, rb_now.events};
}

bool rb_note_unlocked(struct rb_thread *self, const void *lock) {
    for (uint32_t i = self->held_count; i > 0; i--) {
        if (self->held[i - 1].address == (uintptr_t)lock) {
            self->held[i - 1] = self->held[--self->held_count];
            return true;
        }
    }
    if (!self->held_unlisted)
        return false;
    self->held_unlisted--;
    return true;
}
