/* Every thread is a real one, and only the holder of the baton is awake. The baton is a raw futex,
 * which no sanitizer takes for synchronisation. */
#include "scheduler/arch/sync_layout.h"
#include "scheduler/carrier/slot.h"
#include "scheduler/core/system.h"
#include "scheduler/core/thread.h"
#include "scheduler/report/channel.h"
#include "scheduler/worker/signals.h"

#include <linux/futex.h>
#include <signal.h>

enum baton { AWAY, HELD, DISMISSED };

static void pass(struct rb_thread *to, enum baton baton) {
    atomic_store(&to->seat.baton, baton);
    rb_syscall(SYS_futex, &to->seat.baton, FUTEX_WAKE_PRIVATE, 1);
}

static enum baton await(struct rb_thread *self) {
    enum baton baton;
    while ((baton = atomic_exchange(&self->seat.baton, AWAY)) == AWAY)
        rb_syscall(SYS_futex, &self->seat.baton, FUTEX_WAIT_PRIVATE, AWAY);
    return baton;
}

static void begin(void *thread) {
    struct rb_thread *self = thread;
    if (rb_number(self) == 0)
        rb_slot_inherit_first_thread();
    self->seat.entry(self);
}

static void *carry(void *thread) {
    struct rb_thread *self = thread;
    self->seat.kernel_id = (int)rb_syscall(SYS_gettid);
    rb_use_signal_stack();
    await(self);
    /* The program's frames start where they would on a fiber. */
    rb_context_switch(&self->seat.context,
                      rb_context_make(rb_slot_stack_top(self->seat.slot), begin, self));
    return NULL;
}

static void start(struct rb_thread *thread) {
    struct rb_extent memory = rb_slot_memory(thread->seat.slot, thread->seat.stack_size);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, (void *)memory.start, memory.end - memory.start);
    pthread_t handle;
    int error = RB_REAL(pthread_create)(&handle, &attributes, carry, thread);
    pthread_attr_destroy(&attributes);
    if (error)
        rb_refuse("the baton carrier cannot start a thread (%s); raise 'ulimit -u'",
                  strerrordesc_np(error));
    if (handle != rb_slot_handle(thread->seat.slot))
        rb_refuse_layout("threads");
}

static void switch_to(struct rb_thread *from, struct rb_thread *to) {
    pass(to, HELD);
    if (await(from) == DISMISSED) {
        void *abandoned;
        rb_self = NULL;
        rb_context_switch(&abandoned, from->seat.context);
    }
}

static void run_main(struct rb_thread *main) {
    start(main);
    sigset_t all;
    sigfillset(&all);
    rb_syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof(uint64_t));
    pass(main, HELD);
    for (;;)
        rb_syscall(SYS_pause);
}

/* A real thread's exit frees memory, so it waits until nothing else runs. */
static void release(struct rb_thread *thread) {
    struct rb_thread *self = rb_hide();
    pass(thread, DISMISSED);
    RB_REAL(pthread_join)(rb_slot_handle(thread->seat.slot), NULL);
    rb_self = self;
}

static void rename_thread(struct rb_thread *thread) {
    char name[16] = "";
    memcpy(name, thread->name, sizeof name - 1);
    struct rb_thread *self = rb_hide();
    RB_REAL(pthread_setname_np)(rb_slot_handle(thread->seat.slot), name);
    rb_self = self;
}

const struct rb_carrier rb_baton_carrier = {
    .run_main = run_main,
    .start = start,
    .switch_to = switch_to,
    .release = release,
    .rename = rename_thread,
};
