/* Every thread is a stack and a control block, and one kernel thread runs them all. */
#include "scheduler/carrier/slot.h"
#include "scheduler/core/thread.h"

#include <asm/hwcap2.h>
#include <locale.h>
#include <sys/auxv.h>
#include <sys/single_threaded.h>

bool rb_fibers_work(void) {
    return getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE;
}

static void begin(void *thread) {
    struct rb_thread *self = thread;
    if (rb_number(self) == 0)
        rb_slot_inherit_first_thread();
    /* Sets the thread's pointers to the tables of <ctype.h>. */
    uselocale(LC_GLOBAL_LOCALE);
    self->seat.entry(self);
}

static void start(struct rb_thread *thread) {
    rb_slot_furnish(thread->seat.slot);
    thread->seat.context = rb_context_make(rb_slot_stack_top(thread->seat.slot), begin, thread);
    thread->seat.thread_pointer = rb_slot_handle(thread->seat.slot);
}

static void switch_to(struct rb_thread *from, struct rb_thread *to) {
    rb_set_thread_pointer(to->seat.thread_pointer);
    rb_context_switch(&from->seat.context, to->seat.context);
}

static void run_main(struct rb_thread *main) {
    /* Otherwise libstdc++ counts references without atomics. A real thread clears it too. */
    __libc_single_threaded = 0;
    struct rb_thread first;
    start(main);
    switch_to(&first, main);
}

static void ignore(struct rb_thread *thread) {
    (void)thread;
}

const struct rb_carrier rb_fiber_carrier = {
    .run_main = run_main,
    .start = start,
    .switch_to = switch_to,
    .release = ignore,
    .rename = ignore,
};
