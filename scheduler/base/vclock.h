/* Vector clocks. Each thread has a *column*, whose entry is the number of the last event there that
 * happens before. */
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

/* Columns from here on hold nothing that any live thread has yet to learn, so joins leave them out.
 * It is a multiple of the stride, and detect/builtin/columns.c sets it. */
extern uint32_t rb_vclock_width;

/* Makes the clock at least `length` long. */
void rb_vclock_extend(struct rb_vclock *clock, uint32_t length);
void rb_vclock_copy(struct rb_vclock *to, const struct rb_vclock *from);
/* With every column. */
void rb_vclock_copy_whole(struct rb_vclock *to, const struct rb_vclock *from);
void rb_vclock_free(struct rb_vclock *clock);

RB_INLINE uint32_t rb_vclock_get(const struct rb_vclock *clock, uint32_t column) {
    return column < clock->length ? clock->events[column] : 0;
}

RB_INLINE void rb_vclock_set(struct rb_vclock *clock, uint32_t column, uint32_t event) {
    if (rb_unlikely(column >= clock->length))
        rb_vclock_extend(clock, column + 1);
    clock->events[column] = event;
}

RB_INLINE void rb_vclock_join(struct rb_vclock *to, const struct rb_vclock *from) {
    typedef uint32_t stride __attribute__((vector_size(4 * RB_VCLOCK_STRIDE), may_alias));
    uint32_t length = RB_MIN(from->length, rb_vclock_width);
    if (rb_unlikely(to->length < length))
        rb_vclock_extend(to, length);
    stride *ours = (stride *)to->events;
    const stride *theirs = (const stride *)from->events;
    for (size_t i = 0, count = length / RB_VCLOCK_STRIDE; i < count; i++) {
        stride later = (stride)(theirs[i] > ours[i]);
        ours[i] = (theirs[i] & later) | (ours[i] & ~later);
    }
}

#endif
