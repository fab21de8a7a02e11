/* Following a plan: exactly, as far as it makes sense, or loosely, to search near it. */
#ifndef RB_DECIDE_FOLLOW_H
#define RB_DECIDE_FOLLOW_H

#include "scheduler/decide/pick.h"

struct rb_given_plan {
    struct rb_plan counts;
    struct rb_run *runs;
    struct rb_choice *choices; /* in the order of rb_compare_choices */
};

int rb_compare_choices(const void *a, const void *b);

extern struct rb_following {
    const struct rb_run *run; /* NULL when there is none left to follow */
    uint32_t run_end;         /* the number of its last event */
} rb_following;

/* Both keep `plan` for the length of the schedule. `room` is shared memory for as many runs. */
void rb_follow_begin(const struct rb_given_plan *plan, bool strict);
void rb_follow_near(const struct rb_given_plan *plan, struct rb_run *room,
                    const struct rb_schedule *schedule);

/* The plan's next turn, which has no thread if it is another process's or the plan has ended. */
struct rb_turn rb_follow_turn(struct rb_thread *self);

/* Sets the choice's value if it is the plan's to make. */
bool rb_follow_choice(struct rb_choice *choice);
/* Whether there is a plan, and it lists a choice of that kind. */
bool rb_plan_chooses(enum rb_choice_kind kind);

/* The schedule has ended: says so if a strict plan had not. */
void rb_follow_end(void);

#endif
