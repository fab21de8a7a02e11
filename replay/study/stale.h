/* The stale loads of a failing schedule: which it needs, and what they read and missed. */
#ifndef RB_REPLAY_STUDY_STALE_H
#define RB_REPLAY_STUDY_STALE_H

#include "replay/study/experiment.h"

/* Each returns a plan that shows the study's finding as `plan` does, with as few stale loads as it
 * finds. The first only lets loads read the newest store. The second also moves a load ahead of the
 * store that it missed, so a bug that needs no weak order ends with none. */
struct rb_full_plan *rb_drop_stale_loads(struct rb_study *study, const struct rb_full_plan *plan);
struct rb_full_plan *rb_avoid_stale_loads(struct rb_study *study, const struct rb_full_plan *plan);

/* Whether `plan` has the choice that made this load stale. */
bool rb_plan_has_stale_load(const struct rb_full_plan *plan, const struct rb_stale_reply *stale);

/* Appends a need (struct rb_need) for each of the plan's last few stale loads. */
void rb_add_stale_needs(struct rb_session *session, const struct rb_full_plan *plan, GArray *needs);

/* The stacks of a stale load and of its two stores. Any may be NULL, or empty. */
struct rb_stale_stacks {
    const GPtrArray *load, *read, *missed;
};

/* "main loads x at a.c:9 and gets 0, ...". `object` may be NULL. Interned. */
const char *rb_describe_stale_load(const struct rb_stale_reply *stale, const char *object,
                                   struct rb_stale_stacks stacks);

#endif
