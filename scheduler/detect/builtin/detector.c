/* The parts of detector.h that join the race detector and the heap, or that need neither. */
#include "scheduler/base/channel.h"
#include "scheduler/base/upcalls.h"
#include "scheduler/detect/builtin/heap_check.h"
#include "scheduler/detect/builtin/race.h"

const struct rb_hello rb_hello RB_MARKER = {RB_PROTOCOL_VERSION, .tsan = 0};

void rb_detector_init(void) {
    rb_shadow_init();
    rb_heap_init();
}

void rb_detector_snapshot(void) {
    rb_detector_rewind();
    rb_heap_snapshot();
}

void rb_detect_use(struct rb_thread *self, size_t size, const char *verb) {
    rb_check_usable(self, self->address, size, verb);
    /* A prebuilt library may order its uses with atomics that no hook sees. */
    if (!rb_is_prebuilt(self->next.site))
        rb_check_access(self, self->address, 1, RB_ATOMIC, self->next.site);
}

/* A load may miss a store that does not happen before it, unless both are seq_cst. */
static void note_memory_model(struct rb_thread *self, struct rb_object *object, enum rb_op op,
                              int order) {
    bool is_weak = (uint8_t)order != __ATOMIC_SEQ_CST;
    if (op != RB_OP_LOAD) {
        object->stored_by = rb_number(self);
        object->stored_at = rb_now.events;
        object->stored_weakly = is_weak;
    } else if ((is_weak || object->stored_weakly) && object->stored_by != rb_number(self) &&
               object->stored_at > rb_vclock_get(&self->races.clock, object->stored_by)) {
        rb_assume_newest_stores();
    }
}

/* An acquire counts before the access, so that it orders the access itself, and a release after. */
void rb_detect_atomic(struct rb_thread *self, struct rb_object *object, size_t size, enum rb_op op,
                      int order) {
    unsigned flags = op == RB_OP_LOAD ? RB_ATOMIC : RB_ATOMIC | RB_WRITES;
    note_memory_model(self, object, op, order);
    if (op != RB_OP_STORE)
        rb_order_load(self, object, order);
    if (rb_likely(!rb_is_prebuilt(self->next.site)) && size <= RB_GRANULE)
        rb_detect(self, object->address, size, flags, self->next.site);
    else if (!rb_is_prebuilt(self->next.site))
        rb_detect_range(self, object->address, size, flags, self->next.site);
    if (op == RB_OP_STORE)
        rb_order_store(self, object, order);
    else if (op == RB_OP_UPDATE)
        rb_order_update(self, object, order);
}

bool rb_is_own_code(rb_site site) {
    return site >= (uintptr_t)rb_code_start && site < (uintptr_t)rb_code_end;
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
