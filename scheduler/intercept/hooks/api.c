/* The public headers' functions, but for the pool's, which depend on the detector. */
#include "scheduler/decide/choice.h"
#include "scheduler/intercept/intercept.h"

#include <racebench/racebench.h>

/* The thread that the outermost opaque call has hidden. */
static _Thread_local struct {
    struct rb_thread *thread;
    unsigned depth;
} opaque;

RB_EXPORT void rb_snapshot_here(void) {
    if (opaque.depth && rb_is_controlled())
        rb_refuse("rb_snapshot was called inside an opaque call; call it outside");
    if (rb_is_connected())
        rb_take_snapshot();
}

RB_EXPORT void rb_wrong_result(const char *format, ...) {
    char message[RB_TEXT_SIZE];
    RB_FORMAT_INTO(message, format);
    if (rb_in_schedule_process())
        rb_fail(RB_WRONG_RESULT, RB_CALLER, "finds the wrong result", "%s", message);
    fprintf(stderr, "%s\n", message);
    abort();
}

RB_EXPORT uint32_t rb_random(uint32_t bound) {
    static _Atomic uint64_t draws;
    if (rb_is_scheduling())
        return rb_choose(rb_now.thread, RB_CHOICE_RANDOM, bound);
    uint64_t generator = rb_mix(rb_now.seed) + draws++;
    return rb_draw_below(&generator, bound);
}

RB_EXPORT void rb_name_thread(const char *name) {
    if (rb_is_scheduling()) {
        rb_set_thread_name(rb_now.thread, name);
    } else {
        char shortened[16];
        snprintf(shortened, sizeof shortened, "%s", name);
        pthread_setname_np(pthread_self(), shortened);
    }
}

RB_EXPORT void rb_name_task(const char *name) {
    if (rb_is_scheduling())
        rb_begin_task(rb_now.thread, name ?: "");
}

RB_EXPORT void rb_name_buffer(const void *start, size_t size, const char *name) {
    if (rb_is_scheduling())
        rb_set_buffer_name((uintptr_t)start, size, name);
}

static void declare(struct rb_thread *self, const char *name, const struct rb_range *ranges,
                    size_t count, rb_site site) {
    rb_opaque_step(self, name, ranges, count, site);
    for (const struct rb_range *range = ranges; range < ranges + count; range++)
        rb_detect_range(self, (uintptr_t)range->start, range->size, range->written ? RB_WRITES : 0,
                        site);
    rb_guard_opaque_call(self, opaque.depth);
    self->next.range_count = 0;
}

RB_EXPORT void rb_opaque_begin(const char *name, const struct rb_range *ranges, size_t count) {
    /* An inner call's ranges count too, so it is shown to the scheduler again for a moment. */
    struct rb_thread *self = opaque.depth++ ? opaque.thread : rb_self;
    if (opaque.depth > 1)
        rb_detector_overlook(false);
    for (size_t i = 0; !self && i < count; i++)
        rb_hidden_access(ranges[i].start, ranges[i].size, ranges[i].written ? RB_WRITES : 0,
                         RB_CALLER_ADDRESS);
    if (self && count) {
        rb_show(self);
        self->unswitchable += opaque.depth > 1;
        declare(self, name, ranges, count, RB_CALLER);
        self->unswitchable -= opaque.depth > 1;
    }
    rb_detector_overlook(true);
    opaque.thread = self;
    rb_hide();
}

RB_EXPORT void rb_opaque_end(void) {
    if (opaque.depth && opaque.thread)
        rb_check_opaque_call(opaque.depth);
    if (opaque.depth == 0 || --opaque.depth > 0)
        return;
    rb_detector_overlook(false);
    rb_show(opaque.thread);
}
