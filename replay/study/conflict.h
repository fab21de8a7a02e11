/* Which events of a schedule touch the same object, so that their order can matter. */
#ifndef RB_REPLAY_STUDY_CONFLICT_H
#define RB_REPLAY_STUDY_CONFLICT_H

#include "replay/study/action_log.h"

/* Two actions that overlap, of which at least one writes. `between` other writes
 * to those bytes lie between them. */
struct rb_action_pair {
    uint32_t first;
    uint32_t then;
    uint32_t between;
};

/* The conflicts (struct rb_action_pair) with fewer than `depth` writes between them, ordered by
 * `then`. With a depth of 1, any order of the actions that keeps these and each thread's own order
 * computes the same. With `own`, pairs within one thread are included. */
GArray *rb_find_conflicts(const struct rb_action_log *log, uint32_t depth, bool own);

/* Appends, for each of the last few signals and cancellations, its pairs with the actions of other
 * threads between which it came. They share no object, and yet their order matters. */
void rb_add_interruptions(const struct rb_action_log *log, GArray *conflicts);

/* A wait is an event only as it ends. So where the one pair is a thread's last action before it
 * blocked, and then a signal, this makes it the signal and the wait that it cuts short. */
void rb_prefer_interrupted_wait(const struct rb_action_log *log, GArray *pairs);

#endif
