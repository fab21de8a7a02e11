/* The baton carrier, as ThreadSanitizer needs it. */
#include "scheduler/arch/context.h"
#include "scheduler/base/channel.h"
#include "scheduler/base/system.h"
#include "scheduler/detect/detector.h"

static void begin_main(void *thread) {
    struct rb_carrier_state *self = thread;
    self->entry();
}

/* ThreadSanitizer keeps its state in thread-local storage, which another thread therefore cannot
 * inherit. So main stays on the first thread, and takes only its stack from the slot. */
static void run_main(struct rb_carrier_state *main) {
    main->kernel_id = (int)rb_syscall(SYS_gettid);
    rb_context_switch(&main->context,
                      rb_context_make(rb_slot_stack_top(main->slot), begin_main, main));
}

/* Whoever needs the slot joins the real thread, which must not order the two. */
static void release(struct rb_carrier_state *thread) {
    rb_detector_overlook(true);
    rb_baton_carrier.release(thread);
    rb_detector_overlook(false);
}

static void rename_thread(struct rb_carrier_state *thread, const char *name) {
    if (thread->slot != 0)
        rb_baton_carrier.rename(thread, name);
}

const struct rb_carrier *rb_detector_carrier(void) {
    static struct rb_carrier carrier;
    if (rb_config.carrier == RB_CARRIER_FIBER)
        rb_refuse("ThreadSanitizer needs real threads; leave out --carrier fiber");
    carrier = (struct rb_carrier){run_main, rb_baton_carrier.start, rb_baton_carrier.switch_to,
                                  release, rename_thread};
    return &carrier;
}
