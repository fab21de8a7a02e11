/* The heap is ThreadSanitizer's. Freeing is an event, as in builtin/malloc.c. */
#include "scheduler/detect/tsan/interface.h"
#include "scheduler/intercept/intercept.h"

static void await_free(void *pointer, uintptr_t caller) {
    struct rb_thread *self = rb_self;
    uintptr_t address = (uintptr_t)pointer;
    if (!self || !pointer)
        return;
    rb_site site = rb_site_at(caller);
    rb_access_event(self, RB_OP_FREE, address, __sanitizer_get_allocated_size(pointer), site);

    /* Another thread may have freed it meanwhile, and ThreadSanitizer would not say so. */
    size_t size = __sanitizer_get_allocated_size(pointer);
    if (size == 0)
        rb_fail(RB_DOUBLE_FREE, site, "frees it", "%s frees what is not a live heap block",
                rb_thread_name(self).text);
    rb_remember_access(self, address, size, site);
    rb_detect_waiters(self, address, size, RB_USE_AFTER_FREE, "frees", site);
}

/* Each takes the block first, and at most two more arguments, which stay in their registers. */
#define FREEING(name)                                                                              \
    RB_WRAP_REAL(#name, void *, name, void *pointer, uintptr_t second, uintptr_t third) {          \
        await_free(pointer, RB_CALLER_ADDRESS);                                                    \
        RB_JUMP real_##name(pointer, second, third);                                               \
    }
#define DELETING(form) FREEING(_Zdl##form) FREEING(_Zda##form)

FREEING(free)
FREEING(realloc)
FREEING(reallocarray)
DELETING(Pv)
DELETING(Pvm)
DELETING(PvRKSt9nothrow_t)
DELETING(PvSt11align_val_t)
DELETING(PvmSt11align_val_t)
DELETING(PvSt11align_val_tRKSt9nothrow_t)

RB_EXPORT void rb_pool_take(const void *block RB_UNUSED, size_t size RB_UNUSED,
                            size_t capacity RB_UNUSED) {}

RB_EXPORT void rb_pool_give(const void *block, size_t capacity) {
    if (rb_self)
        rb_plain_access(rb_self, block, capacity, RB_WRITES | RB_FREES, RB_CALLER);
    else
        rb_hidden_access(block, capacity, RB_WRITES, RB_CALLER_ADDRESS);
}
