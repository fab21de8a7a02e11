/* Every thread is a stack and a control block, and one kernel thread runs them all. */
#include "scheduler/arch/context.h"
#include "scheduler/arch/thread_layout.h"
#include "scheduler/carrier/carrier.h"

#include <locale.h>
#include <sys/single_threaded.h>

static void begin(void *thread) {
    struct rb_carrier_state *self = thread;
    if (self->slot == 0)
        rb_inherit_first_thread();
    /* Sets the thread's pointers to the tables of <ctype.h>. */
    uselocale(LC_GLOBAL_LOCALE);
    self->entry();
}

static void start(struct rb_carrier_state *thread) {
    rb_furnish_thread(thread->handle);
    thread->context = rb_context_make(rb_slot_stack_top(thread->slot), begin, thread);
}

static void switch_to(struct rb_carrier_state *from, struct rb_carrier_state *to) {
    rb_set_thread_pointer(to->handle);
    rb_context_switch(&from->context, to->context);
}

static void run_main(struct rb_carrier_state *main) {
    /* Otherwise libstdc++ counts references without atomics. A real thread clears it too. */
    __libc_single_threaded = 0;
    struct rb_carrier_state first;
    start(main);
    switch_to(&first, main);
}

const struct rb_carrier rb_fiber_carrier = {
    .run_main = run_main, .start = start, .switch_to = switch_to};
