/* The baton carrier, as ThreadSanitizer needs it. */
#include "scheduler/carrier/slot.h"
#include "scheduler/core/system.h"
#include "scheduler/core/thread.h"
#include "scheduler/tsan/tsan.h"

static void begin_main(void *thread) {
    struct rb_thread *self = thread;
    self->seat.entry(self);
}

/* ThreadSanitizer keeps its state in thread-local storage, which another thread therefore cannot
 * inherit. So main stays on the first thread, and takes only its stack from the slot. */
static void run_main(struct rb_thread *main) {
    main->seat.kernel_id = (int)rb_syscall(SYS_gettid);
    rb_context_switch(&main->seat.context,
                      rb_context_make(rb_slot_stack_top(main->seat.slot), begin_main, main));
}

static void start(struct rb_thread *thread) {
    rb_baton_carrier.start(thread);
}

static void switch_to(struct rb_thread *from, struct rb_thread *to) {
    rb_baton_carrier.switch_to(from, to);
}

/* Whoever needs the slot joins the real thread, which must not order the two. */
static void release(struct rb_thread *thread) {
    rb_tsan_overlook(true);
    rb_baton_carrier.release(thread);
    rb_tsan_overlook(false);
}

static void rename_thread(struct rb_thread *thread) {
    if (rb_number(thread) != 0)
        rb_baton_carrier.rename(thread);
}

const struct rb_carrier rb_tsan_carrier = {
    .run_main = run_main,
    .start = start,
    .switch_to = switch_to,
    .release = release,
    .rename = rename_thread,
};
