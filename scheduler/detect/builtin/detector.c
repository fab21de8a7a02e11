/* The parts of detector.h that join the race detector and the heap, or that need neither. */
#include "scheduler/base/channel.h"
#include "scheduler/base/upcalls.h"
#include "scheduler/decide/stale_aim.h"
#include "scheduler/detect/builtin/heap_check.h"
#include "scheduler/detect/builtin/race.h"

const struct rb_hello rb_hello RB_MARKER = {RB_PROTOCOL_VERSION, .tsan = 0};

void rb_detector_init(void) {
    rb_columns_init();
    rb_shadow_init();
    rb_heap_init();
}

void rb_detector_snapshot(void) {
    rb_detector_rewind();
    rb_forget_changes();
    rb_columns_forget();
    rb_heap_snapshot();
}

void rb_detect_use(struct rb_thread *self, size_t size, const char *verb) {
    rb_check_usable(self, self->address, size, verb);
    /* A prebuilt library may order its uses with atomics that no hook sees. */
    if (!rb_is_prebuilt(self->next.site))
        rb_check_access(self, self->address, 1, RB_ATOMIC, self->next.site);
}

/* Two atomics may take effect out of order if nothing orders them, unless both are seq_cst. */
RB_INLINE bool could_pass_last_store(const struct rb_thread *self, const struct rb_object *object,
                                     int order) {
    return (!rb_is_seq_cst(order) || object->stored_weakly) &&
           !rb_happens_before(object->stored_by, object->stored_at, self);
}

RB_INLINE void check_atomic(struct rb_thread *self, uintptr_t address, size_t size,
                            unsigned flags) {
    rb_site site = self->next.site;
    if (rb_unlikely(rb_is_prebuilt(site)))
        return;
    if (size > RB_GRANULE)
        rb_detect_range(self, address, size, flags, site);
    else if (rb_now.grade != RB_COARSE || !rb_is_checked(address, size, flags, site))
        rb_detect(self, address, size, flags, site);
}

/* An acquire counts before the access, so that it orders the access itself, and a release after. */
void rb_detect_load(struct rb_thread *self, const struct rb_vclock *released, size_t size,
                    int order) {
    if (could_pass_last_store(self, self->object, order))
        rb_could_miss_store(self);
    rb_order_load(self, released, order);
    check_atomic(self, self->address, size, RB_ATOMIC);
}

void rb_detect_atomic(struct rb_thread *self, struct rb_object *object, size_t size, enum rb_op op,
                      int order) {
    if (op == RB_OP_LOAD) {
        rb_detect_load(self, &object->released, size, order);
        return;
    }
    if (op == RB_OP_UPDATE)
        rb_order_load(self, &object->released, order);
    else if (could_pass_last_store(self, object, order))
        rb_assume_memory_model();
    check_atomic(self, object->address, size, RB_ATOMIC | RB_WRITES);
    (op == RB_OP_STORE ? rb_order_store : rb_order_update)(self, object, order);
    object->stored_by = rb_number(self);
    object->stored_at = rb_now.events;
    object->stored_weakly = !rb_is_seq_cst(order);
}

bool rb_is_own_code(rb_site site) {
    return site >= (uintptr_t)rb_code_start && site < (uintptr_t)rb_code_end;
}

bool rb_count_if_checked(uintptr_t caller, uintptr_t address, size_t size, unsigned flags) {
    if (rb_now.grade != RB_COARSE || rb_now.events >= rb_next_stop ||
        caller >= RB_FIRST_LIBRARY_SITE || rb_is_own_code((rb_site)caller) ||
        !(flags ? rb_is_range_checked(address, size, RB_WRITES | RB_COARSE)
                : rb_is_range_checked(address, size, RB_COARSE)))
        return false;
    rb_count_access(address, flags, caller);
    return true;
}

const struct rb_carrier *rb_detector_carrier(void) {
    return NULL;
}

void *rb_detector_interceptor(const char *name RB_UNUSED) {
    return NULL;
}

RB_NO_EFFECT(rb_detector_check_module)
RB_NO_EFFECT(rb_detector_overlook)
RB_NO_EFFECT(rb_hidden_access)
RB_NO_EFFECT(rb_hidden_acquire)
RB_NO_EFFECT(rb_hidden_release)
