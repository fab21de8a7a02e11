/* Who touched what in one schedule: written by access_log.c, read by profile.c. */
#ifndef RB_ACCESS_LOG_H
#define RB_ACCESS_LOG_H

#include "scheduler/strategy/profile.h"

enum { RB_MAX_WIDE_TOUCHES = 32 };

/* The events of one thread at one place on one object. */
struct rb_logged_touch {
    uint64_t object;
    uint32_t size;
    uint32_t key; /* of the place */
    uint32_t thread, count;
    uint32_t first_step, last_step;
    uint32_t next; /* the next touch of this object, counted from 1 */
    uint8_t op;
    bool writes;
    bool leads;     /* it is the first touch of its object */
    bool contested; /* set by rb_access_log_judge */
};

struct rb_thread_span {
    uint32_t parent;
    uint32_t created, joined; /* steps; the second is RB_NONE until then */
};

struct rb_access_log {
    uint64_t generator;
    rb_allocator *allocate;
    struct rb_logged_touch *touches;
    uint32_t touch_count, touch_capacity;
    uint32_t *slots; /* a hash table of indices in `touches`, counted from 1 */
    uint32_t slot_count;
    struct rb_thread_span *threads;
    uint32_t thread_count, thread_capacity;
    uint32_t last_thread;
    uint32_t crowding[64]; /* touches made, by the hash of their place */
    /* Touches that may reach objects which start at other addresses. */
    uint32_t wide[RB_MAX_WIDE_TOUCHES], wide_count;
};

static inline struct rb_logged_touch *rb_next_touch(const struct rb_access_log *log,
                                                    const struct rb_logged_touch *touch) {
    return touch->next ? &log->touches[touch->next - 1] : NULL;
}

/* Links the touches of each object and marks those that are contested. Call it once, at the end. */
void rb_access_log_judge(struct rb_access_log *log);

#endif
