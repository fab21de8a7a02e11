/* The seq_cst fences so far, while stores are kept. Their one order is that in which they ran.
 *
 * What they make a load see is no part of happens-before, and so hides no race. */
#ifndef RB_DETECT_BUILTIN_SEQ_CST_H
#define RB_DETECT_BUILTIN_SEQ_CST_H

#include "scheduler/core/thread.h"

struct rb_fence {
    uint32_t thread;
    uint32_t event;          /* 0: it stands for none */
    struct rb_vclock fenced; /* all that happens before it, or before an earlier fence */
};

/* The running event is one, and has acquired and released. */
void rb_keep_fence(const struct rb_thread *self);

/* The last of all, and the last that happens before the running event. Neither is NULL. */
const struct rb_fence *rb_last_fence(void);
const struct rb_fence *rb_fence_before(const struct rb_thread *self);

#endif
