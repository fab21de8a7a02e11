/* libatomic's functions for objects that fit no instruction, or may be misaligned. Ours make the
 * linker leave that library out, so there are no real ones to pass calls to. */
#include "scheduler/intercept/intercept.h"
#include "scheduler/memory/atomic.h"

/* Where no thread is controlled, one lock serves all objects. */
static atomic_flag native_lock = ATOMIC_FLAG_INIT;

/* Waits for the operation's turn, and returns as rb_settle_atomic does. */
static bool begin(enum rb_op op, const void *object, size_t size, struct rb_atomic atomic,
                  uintptr_t caller) {
    if (rb_self) {
        rb_await_atomic(rb_self, op, object, size, atomic.order, caller);
        return rb_settle_atomic(rb_self, size, atomic);
    }
    while (atomic_flag_test_and_set(&native_lock))
        rb_syscall(SYS_sched_yield);
    rb_hidden_acquire(&native_lock);
    return !atomic.expected || memcmp(object, atomic.expected, size) == 0;
}

static void end(void) {
    if (!rb_self) {
        rb_hidden_release(&native_lock);
        atomic_flag_clear(&native_lock);
    }
}

RB_DEFINE_AS("__atomic_load", void, load, size_t size, void *object, void *result, int order) {
    begin(RB_OP_LOAD, object, size, (struct rb_atomic){.order = order}, RB_CALLER_ADDRESS);
    memcpy(result, object, size);
    end();
    rb_access_for(RB_CALLER_ADDRESS, result, size, RB_WRITES);
}

RB_DEFINE_AS("__atomic_store", void, store, size_t size, void *object, void *value, int order) {
    rb_access_for(RB_CALLER_ADDRESS, value, size, 0);
    begin(RB_OP_STORE, object, size, (struct rb_atomic){value, .order = order}, RB_CALLER_ADDRESS);
    memcpy(object, value, size);
    end();
}

RB_DEFINE_AS("__atomic_exchange", void, exchange, size_t size, char *object, char *value,
             char *result, int order) {
    rb_access_for(RB_CALLER_ADDRESS, value, size, 0);
    begin(RB_OP_UPDATE, object, size, (struct rb_atomic){value, .order = order}, RB_CALLER_ADDRESS);
    /* The value and the result may be the same bytes. */
    for (size_t i = 0; i < size; i++) {
        char old = object[i];
        object[i] = value[i];
        result[i] = old;
    }
    end();
    rb_access_for(RB_CALLER_ADDRESS, result, size, RB_WRITES);
}

RB_DEFINE_AS("__atomic_compare_exchange", bool, compare_exchange, size_t size, void *object,
             void *expected, void *desired, int order, int failure_order) {
    rb_access_for(RB_CALLER_ADDRESS, expected, size, 0);
    rb_access_for(RB_CALLER_ADDRESS, desired, size, 0);
    struct rb_atomic swap = {desired, expected, order, .failure_order = failure_order};
    bool succeeds = begin(RB_OP_UPDATE, object, size, swap, RB_CALLER_ADDRESS);
    memcpy(succeeds ? object : expected, succeeds ? desired : object, size);
    end();
    rb_access_for(RB_CALLER_ADDRESS, succeeds ? NULL : expected, size, RB_WRITES);
    return succeeds;
}
