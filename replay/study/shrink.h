/* Makes a failing schedule simpler. */
#ifndef RB_REPLAY_STUDY_SHRINK_H
#define RB_REPLAY_STUDY_SHRINK_H

#include "replay/study/experiment.h"

/* A plan that shows the study's finding as `plan` does, and is no worse: fewer preemptions come
 * first, then fewer timeouts and other surprises, then fewer events. It ends early when nothing
 * helps any more. The caller frees it, and ends the study. */
struct rb_full_plan *rb_shrink(struct rb_study *study, const struct rb_full_plan *plan);

#endif
