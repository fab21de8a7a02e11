/* Every thread is a real one, and only the holder of the baton is awake. The baton is a raw futex,
 * which no sanitizer takes for synchronisation. */
#include "scheduler/arch/context.h"
#include "scheduler/arch/sync_layout.h"
#include "scheduler/arch/thread_layout.h"
#include "scheduler/base/channel.h"
#include "scheduler/base/real.h"
#include "scheduler/base/system.h"
#include "scheduler/carrier/carrier.h"

#include <linux/futex.h>
#include <signal.h>

enum baton { AWAY, HELD, DISMISSED };

static void pass(struct rb_carrier_state *to, enum baton baton) {
    atomic_store(&to->baton, baton);
    rb_syscall(SYS_futex, &to->baton, FUTEX_WAKE_PRIVATE, 1);
}

static enum baton await(struct rb_carrier_state *self) {
    enum baton baton;
    while ((baton = atomic_exchange(&self->baton, AWAY)) == AWAY)
        rb_syscall(SYS_futex, &self->baton, FUTEX_WAIT_PRIVATE, AWAY);
    return baton;
}

static void begin(void *thread) {
    struct rb_carrier_state *self = thread;
    if (self->slot == 0)
        rb_inherit_first_thread();
    self->entry();
}

static void *carry(void *thread) {
    struct rb_carrier_state *self = thread;
    self->kernel_id = (int)rb_syscall(SYS_gettid);
    rb_use_signal_stack(self->slot);
    await(self);
    /* The program's frames start where they would on a fiber. */
    rb_context_switch(&self->context, rb_context_make(rb_slot_stack_top(self->slot), begin, self));
    return NULL;
}

static void start(struct rb_carrier_state *thread) {
    struct rb_extent memory = rb_slot_memory(thread->slot, thread->stack_size);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, (void *)memory.start, memory.end - memory.start);
    pthread_t handle;
    int error = RB_REAL(pthread_create)(&handle, &attributes, carry, thread);
    pthread_attr_destroy(&attributes);
    if (error)
        rb_refuse("the baton carrier cannot start a thread (%s); raise 'ulimit -u'",
                  strerrordesc_np(error));
    if (handle != thread->handle)
        rb_refuse_layout("threads");
}

static void switch_to(struct rb_carrier_state *from, struct rb_carrier_state *to) {
    pass(to, HELD);
    if (await(from) == DISMISSED) {
        void *abandoned;
        rb_hide();
        rb_context_switch(&abandoned, from->context);
    }
}

static void run_main(struct rb_carrier_state *main) {
    start(main);
    sigset_t all;
    sigfillset(&all);
    rb_syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof(uint64_t));
    pass(main, HELD);
    for (;;)
        rb_syscall(SYS_pause);
}

/* A real thread's exit frees memory, so it waits until nothing else runs. */
static void release(struct rb_carrier_state *thread) {
    struct rb_thread *self = rb_hide();
    pass(thread, DISMISSED);
    RB_REAL(pthread_join)(thread->handle, NULL);
    rb_show(self);
}

static void rename_thread(struct rb_carrier_state *thread, const char *name) {
    char shortened[16] = "";
    memcpy(shortened, name, strnlen(name, sizeof shortened - 1));
    struct rb_thread *self = rb_hide();
    RB_REAL(pthread_setname_np)(thread->handle, shortened);
    rb_show(self);
}

const struct rb_carrier rb_baton_carrier = {
    .run_main = run_main,
    .start = start,
    .switch_to = switch_to,
    .release = release,
    .rename = rename_thread,
};
