/* A schedule's *opening* is what main does before anything can differ between schedules: until it
 * starts a thread or a child, meets a choice, waits or spins. No strategy runs there, and nothing
 * that the block has learned is used, under any isolation.
 *
 * So a snapshot within the opening changes no schedule, and saves each one a framework's start-up.
 * A process that restores finds the last fit point in its first schedule, and takes the snapshot
 * there in its second. */
#ifndef RB_WORKER_OPENING_H
#define RB_WORKER_OPENING_H

#include "scheduler/base/base.h"

/* A program that calls rb_snapshot keeps its snapshot where that is. */
void rb_opening_init(bool may_move_snapshot);

/* A plan begins at the first event, and a strategy that makes choices or is a plug-in is told of
 * every point. */
bool rb_schedule_has_opening(void);

#endif
