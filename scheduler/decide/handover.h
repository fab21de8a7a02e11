/* Which process runs next. One keeps the turn until all its threads wait or spin, or for a long
 * while; in half the schedules it also gives way at random. Only when every process is idle does
 * one of them go on to spin, move the clock or report a deadlock. */
#ifndef RB_DECIDE_HANDOVER_H
#define RB_DECIDE_HANDOVER_H

#include "scheduler/core/family.h"

void rb_handover_begin(uint64_t seed, bool varied);

/* At each point of a schedule that has children. It may be this process. */
uint32_t rb_next_member(void);

/* Within a few points this process lets another have the turn, if there is one. */
void rb_shorten_turn(void);

/* Returns when the turn has come back. `self` is the thread that ran last here. */
void rb_hand_over(struct rb_thread *self, uint32_t member);

/* For a process that will not run again: gives the turn to one that can, or else to the first. */
void rb_hand_over_for_good(struct rb_thread *self);

/* Just before an exec of a program that will join. */
void rb_hand_over_to_next_program(void);

/* The first process has exited. Returns when its orphans have ended too, or have had their time. */
void rb_outlive_children(struct rb_thread *self);

/* Waits for the turn, and takes in what has happened meanwhile. */
void rb_arrive(void);

/* Whether the process has arrived since the last call. */
bool rb_end_absence(void);

#endif
