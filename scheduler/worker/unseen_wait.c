/* The members of a prebuilt library's OpenMP team may wait for each other by spinning on atomics
 * that no hook sees, as oneDNN's do. When a probe has proved that one cannot leave its loop, it
 * sleeps there for a moment, as an event. Whether it can leave depends only on the schedule, so the
 * events do not depend on when the probe came. */
#include "scheduler/arch/registers.h"
#include "scheduler/base/channel.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/core/clock.h"
#include "scheduler/intercept/openmp/entry.h"
#include "scheduler/worker/hang.h"

enum {
    NAP_NS = 100000, /* long enough for the others to reach a wait of their own */
    LOOP_SIZE = 64   /* bytes of code around a sample, within which others are of the same loop */
};

static struct loops {
    size_t count;
    uintptr_t addresses[1024];
} * loops;

void rb_unseen_waits_init(void) {
    loops = rb_reserve_shared(sizeof *loops);
}

bool rb_has_unseen_waits(void) {
    return loops->count > 0;
}

bool rb_is_at_unseen_wait(uintptr_t address) {
    for (size_t i = 0; i < loops->count; i++)
        if (address - loops->addresses[i] + LOOP_SIZE < 2 * (uintptr_t)LOOP_SIZE)
            return true;
    return false;
}

static bool never(const struct rb_thread *thread RB_UNUSED) {
    return false;
}

/* The event is the region's, since any instruction of the loop may have been interrupted. */
static void nap(int signal RB_UNUSED, siginfo_t *info RB_UNUSED, void *context RB_UNUSED) {
    static const struct rb_wait wait = {"for its team, in a spin", never, .awaited = NULL};
    rb_announce(rb_self, RB_OP_SLEEP, 0, rb_shared_region());
    rb_point_when(rb_self, &wait, rb_after(NAP_NS));
}

void rb_offer_unseen_wait(siginfo_t *info, ucontext_t *context) {
    uintptr_t address = rb_interrupted_address(context);
    if (!rb_self || !rb_is_prebuilt(rb_shared_region()) || address < RB_FIRST_LIBRARY_SITE)
        return;
    if (!rb_is_at_unseen_wait(address) && loops->count < RB_COUNT(loops->addresses))
        loops->addresses[loops->count++] = address;
    rb_set_hang_timer();
    rb_warn_of("unseen-atomics",
               "the members of a team of %s wait for each other on atomics that racebench cannot "
               "see, which takes some milliseconds each time; build it with 'racebench cc'",
               rb_module_name(rb_shared_region()));
    rb_move_handler(nap, info, context, 0);
}
