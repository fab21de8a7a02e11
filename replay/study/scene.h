/* Sets the scene for experiments: a schedule's actions, its failure, and what would have followed.
 */
#ifndef RB_REPLAY_STUDY_SCENE_H
#define RB_REPLAY_STUDY_SCENE_H

#include "replay/study/explain.h"

/* All of an explanation but its cause. `plan` must show the study's finding, if that has one. */
struct rb_explanation *rb_set_scene(struct rb_study *study, const struct rb_full_plan *plan,
                                    GError **error);

#endif
