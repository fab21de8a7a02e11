/* Vector clocks. An entry is the number of that thread's last event that happens before. */
#ifndef RB_BASE_VCLOCK_H
#define RB_BASE_VCLOCK_H

#include "scheduler/base/base.h"

/* All zeros is the empty clock. Entries past `length` are 0. The memory is the schedule's. */
struct rb_vclock {
    uint32_t *events;
    uint32_t length; /* a multiple of RB_VCLOCK_STRIDE */
    uint32_t capacity;
};

enum { RB_VCLOCK_STRIDE = 4 };

/* Makes the clock at least `length` long. */
void rb_vclock_extend(struct rb_vclock *clock, uint32_t length);
void rb_vclock_copy(struct rb_vclock *to, const struct rb_vclock *from);
void rb_vclock_free(struct rb_vclock *clock);

RB_INLINE uint32_t rb_vclock_get(const struct rb_vclock *clock, uint32_t thread) {
    return thread < clock->length ? clock->events[thread] : 0;
}

RB_INLINE void rb_vclock_set(struct rb_vclock *clock, uint32_t thread, uint32_t event) {
    if (rb_unlikely(thread >= clock->length))
        rb_vclock_extend(clock, thread + 1);
    clock->events[thread] = event;
}

RB_INLINE void rb_vclock_join(struct rb_vclock *to, const struct rb_vclock *from) {
    typedef uint32_t stride __attribute__((vector_size(4 * RB_VCLOCK_STRIDE), may_alias));
    if (rb_unlikely(to->length < from->length))
        rb_vclock_extend(to, from->length);
    stride *ours = (stride *)to->events;
    const stride *theirs = (const stride *)from->events;
    for (size_t i = 0, count = from->length / RB_VCLOCK_STRIDE; i < count; i++) {
        stride later = (stride)(theirs[i] > ours[i]);
        ours[i] = (theirs[i] & later) | (ours[i] & ~later);
    }
}

#endif
