/* Which actions of an explained schedule a user should see first. */
#ifndef RB_REPLAY_STUDY_RELEVANCE_H
#define RB_REPLAY_STUDY_RELEVANCE_H

#include "replay/study/explain.h"

enum rb_relevance {
    RB_BACKGROUND,
    RB_SHARED,   /* it synchronises, or touches what another thread does */
    RB_RELATED,  /* to an essential action, by its object or its locks; or it is preempted */
    RB_ESSENTIAL /* part of the cause or of the finding */
};

/* An rb_relevance for each action. All but about a screenful are made RB_BACKGROUND. The caller
 * frees the array. */
uint8_t *rb_weigh_actions(const struct rb_explanation *explanation);

#endif
