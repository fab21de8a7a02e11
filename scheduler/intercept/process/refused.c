/* Calls that no schedule can contain. Each still works under '--scheduler threads'. */
#include "scheduler/intercept/detour.h"

static void refuse(const struct rb_detoured_call *call, const char *reason) {
    if (rb_is_controlled())
        rb_refuse("%s calls %s, %s; leave that call out of the test, or use --scheduler threads",
                  rb_caller_name(call), call->name, reason);
}

static void refuse_thread(struct rb_detoured_call *call) {
    refuse(call, "which starts a thread that racebench cannot schedule");
}

static void refuse_signal(struct rb_detoured_call *call) {
    refuse(call, "whose signals racebench cannot schedule");
}

RB_DETOUR(aio_read, refuse_thread)
RB_DETOUR(aio_read64, refuse_thread)
RB_DETOUR(aio_write, refuse_thread)
RB_DETOUR(aio_write64, refuse_thread)
RB_DETOUR(aio_fsync, refuse_thread)
RB_DETOUR(aio_fsync64, refuse_thread)
RB_DETOUR(lio_listio, refuse_thread)
RB_DETOUR(lio_listio64, refuse_thread)
RB_DETOUR(getaddrinfo_a, refuse_thread)

RB_DETOUR(mq_notify, refuse_signal)
