#include "scheduler/intercept/process/life.h"

#include "scheduler/arch/context.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/intercept/process/cleanup.h"
#include "scheduler/intercept/process/signal.h"

#include <stdlib.h>

enum { MAX_DEFERRED = 256 };

static RB_TABLE struct deferred {
    void *(*routine)(void *);
    void *argument;
    size_t stack_size;
    bool detached;
    rb_site site;
} deferred[MAX_DEFERRED];
static uint32_t deferred_count;

void rb_run_main_thread(void (*body)(void)) {
    /* Main outlives the snapshot, and the arena does not. */
    static struct rb_thread main_thread;
    rb_thread_enrol(&main_thread, RB_NONE, rb_main_stack_size());
    if (rb_own_member) { /* It goes on as the thread that has executed this program. */
        main_thread.life.id = rb_me->heritage.thread;
        rb_thread_ids--;
    }
    rb_now.thread = rb_threads.main = &main_thread;
    rb_end_recency(&main_thread);
    main_thread.carrier.entry = body;
    rb_carrier->run_main(&main_thread.carrier);
    __builtin_unreachable();
}

static void enter(void) {
    struct rb_thread *self = rb_now.thread;
    rb_show(self);
    rb_resume(self);
    self->signals.is_due = false;
    rb_take_signals(self, self->next.site);
    rb_thread_run(self);
}

struct rb_thread *rb_thread_create(struct rb_thread *creator, void *(*routine)(void *),
                                   void *argument, size_t stack_size) {
    struct rb_thread *thread = rb_arena_allocate(sizeof *thread);
    thread->life.routine = routine;
    thread->life.argument = argument;
    thread->life.wanted_stack = stack_size;
    thread->signals.blocked = creator->signals.blocked;
    thread->life.create_site = creator->next.site;
    thread->life.create_event = rb_now.events;
    thread->order_hash = rb_hash(creator->order_hash, RB_OP_START);
    thread->next.entry = rb_site_at((uintptr_t)routine);
    thread->carrier.entry = enter;
    struct rb_extent used = rb_thread_enrol(thread, rb_number(creator), stack_size);
    rb_note_own_thread(thread);
    /* Nothing so far can race. A later snapshot has forgotten part of it, and what the detector
     * keeps of later accesses must not depend on that. */
    if (rb_threads.count == 2)
        rb_detector_rewind();
    rb_forget_accesses(used.start, used.end - used.start);

    rb_announce(thread, RB_OP_START, RB_THREAD_OBJECT(rb_number(thread)), thread->next.entry);
    thread->next.context = 0;
    thread->object = rb_object_at(thread->address);
    rb_order_start(creator, thread);
    rb_hide();
    rb_carrier->start(&thread->carrier);
    rb_show(creator);
    return thread;
}

static void finish(void *thread) {
    struct rb_thread *self = thread;
    if (!rb_is_scheduling())
        exit(0); /* It is the only thread of a child process. */
    self->cancellation.disabled = true;
    rb_run_thread_destructors();
    rb_end_openmp_workers(self);
    if (rb_live_program_threads() == 1)
        rb_exit_program(0, self->next.entry);

    rb_check_ignores(self);
    rb_step(self, RB_OP_END, RB_THREAD_OBJECT(rb_number(self)), self->next.entry);
    if (rb_live_program_threads() == 1)
        rb_exit_program(0, self->next.entry);
    rb_order_end(self);
    rb_thread_finished(self);
    rb_recheck(self->object);
    for (uint32_t i = 0; i < self->locks.count; i++)
        rb_recheck(rb_object_at(self->locks.held[i].address));
    if (self->life.detached)
        rb_thread_retire(self);
    rb_leave(self);
}

void rb_thread_run(struct rb_thread *self) {
    pthread_cleanup_push(finish, self);
    self->life.outermost_frame = rb_stack_pointer();
    self->life.result = self->life.routine(self->life.argument);
    pthread_cleanup_pop(1);
    __builtin_unreachable();
}

void rb_defer_thread(pthread_t *handle, void *(*routine)(void *), void *argument, size_t stack_size,
                     bool detached, rb_site site) {
    if (deferred_count == MAX_DEFERRED)
        rb_refuse("constructors of libraries start more than the limit of %d threads",
                  MAX_DEFERRED);
    deferred[deferred_count++] = (struct deferred){routine, argument, stack_size, detached, site};
    *handle = rb_slot_handle(deferred_count);
}

void rb_start_deferred_threads(struct rb_thread *self) {
    for (const struct deferred *next = deferred; next < deferred + deferred_count; next++) {
        rb_step(self, RB_OP_CREATE, RB_THREAD_TABLE_OBJECT, next->site);
        rb_thread_create(self, next->routine, next->argument, next->stack_size)->life.detached =
            next->detached;
    }
}
