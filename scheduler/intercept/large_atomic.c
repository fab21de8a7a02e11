/* libatomic's functions for objects that fit no instruction, or may be misaligned. Ours make the
 * linker leave that library out, so there are no real ones to pass calls to. */
#include "scheduler/detect/access.h"
#include "scheduler/detect/order.h"
#include "scheduler/intercept/atomic.h"
#include "scheduler/intercept/intercept.h"
#include "scheduler/tsan/interface.h"

/* Where no thread is controlled, one lock serves all objects. */
static atomic_flag native_lock = ATOMIC_FLAG_INIT;

static void begin(enum rb_op op, const void *object, size_t size, uintptr_t caller) {
    if (rb_self)
        rb_await_atomic(rb_self, op, object, size, caller);
    else
        while (atomic_flag_test_and_set(&native_lock))
            rb_syscall(SYS_sched_yield);
    if (RB_TSAN && !rb_self)
        __tsan_acquire(&native_lock);
}

/* `op` is what the event turns out to do, and `value` what it stores, if anything. */
static void account(enum rb_op op, int order, const void *value) {
    struct rb_thread *self = rb_self;
    if (!self)
        return;
    if (op != RB_OP_STORE)
        rb_order_load(self, self->object, order);
    if (!rb_is_prebuilt(self->next.site))
        rb_detect_range(self, self->address, self->next.size, RB_ATOMIC | (value ? RB_WRITES : 0),
                        self->next.site);
    if (value)
        rb_order_update(self, self->object, order);
    if (value && memcmp((const void *)self->address, value, self->next.size) != 0)
        rb_spin_changed(self);
}

static void end(void) {
    if (RB_TSAN && !rb_self)
        __tsan_release(&native_lock);
    if (!rb_self)
        atomic_flag_clear(&native_lock);
}

RB_DEFINE_AS("__atomic_load", void, load, size_t size, void *object, void *result, int order) {
    begin(RB_OP_LOAD, object, size, RB_CALLER_ADDRESS);
    account(RB_OP_LOAD, order, NULL);
    memcpy(result, object, size);
    end();
}

RB_DEFINE_AS("__atomic_store", void, store, size_t size, void *object, void *value, int order) {
    begin(RB_OP_STORE, object, size, RB_CALLER_ADDRESS);
    account(RB_OP_STORE, order, value);
    memcpy(object, value, size);
    end();
}

RB_DEFINE_AS("__atomic_exchange", void, exchange, size_t size, char *object, char *value,
             char *result, int order) {
    begin(RB_OP_UPDATE, object, size, RB_CALLER_ADDRESS);
    account(RB_OP_UPDATE, order, value);
    /* The value and the result may be the same bytes. */
    for (size_t i = 0; i < size; i++) {
        char old = object[i];
        object[i] = value[i];
        result[i] = old;
    }
    end();
}

RB_DEFINE_AS("__atomic_compare_exchange", bool, compare_exchange, size_t size, void *object,
             void *expected, void *desired, int order, int failure_order) {
    begin(RB_OP_UPDATE, object, size, RB_CALLER_ADDRESS);
    bool matches = memcmp(object, expected, size) == 0;
    if (matches) {
        account(RB_OP_UPDATE, order, desired);
        memcpy(object, desired, size);
    } else {
        if (rb_self)
            rb_event_failed(rb_self);
        account(RB_OP_LOAD, failure_order, NULL);
        memcpy(expected, object, size);
    }
    end();
    return matches;
}
