/* Makes a failing schedule simpler. */
#ifndef RB_REPLAY_STUDY_SHRINK_H
#define RB_REPLAY_STUDY_SHRINK_H

#include "replay/study/experiment.h"

/* Decisions that show the lab's finding as `decisions` do, and are no worse: fewer preemptions come
 * first, then fewer timeouts and other surprises, then fewer events. It ends early when nothing
 * helps any more. The caller frees them, and closes the lab. */
struct rb_decisions *rb_shrink(struct rb_lab *lab, const struct rb_decisions *decisions);

#endif
