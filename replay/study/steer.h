/* Keeps an experiment to the order that it was meant to have.
 *
 * A plan counts events. So if a swap lets a thread skip a wait, each of its later switches falls in
 * the wrong place, and the failure goes away for no reason of the swap's. Steering matches what
 * each thread did to what it was meant to do, as diff does, and puts the matched actions back in
 * order. */
#ifndef RB_REPLAY_STUDY_STEER_H
#define RB_REPLAY_STUDY_STEER_H

#include "replay/study/action_log.h"

/* `order` holds actions (uint32_t) of `log`. `attempt` is the log of an earlier try, or NULL. */
struct rb_full_plan *rb_steer(const struct rb_action_log *log, const GArray *order,
                              const struct rb_action_log *attempt);

#endif
