/* Finds what a failing schedule needs, by taking each surprise away in turn. */
#ifndef RB_REPLAY_STUDY_NEEDS_H
#define RB_REPLAY_STUDY_NEEDS_H

#include "replay/study/experiment.h"

/* `failure` shows the study's finding. Returns its needs (struct rb_need), or NULL if the budget
 * did not last. One with no surprise costs nothing. */
GArray *rb_find_needs(struct rb_study *study, const struct rb_execution *failure);

#endif
