/* A faster clock for tests that work until some time has passed.
 *
 * An event takes a nanosecond, so "start workers, sleep two seconds, stop them" would need two
 * billion events. Once a schedule is long, the clock may therefore *leap* at each *tick*, by a
 * recorded choice. It does so at one of two paces:
 *
 *   quick    to the deadline of a wait that has outlasted some thousands of events, and by growing
 *            steps while a loop keeps reading the clock
 *   steady   a little at a time, as on a slow machine
 *
 * A block begins at the quick pace. That also fires a watchdog over work that would have ended by
 * itself, and nothing tells the two apart beforehand. So a failure at the quick pace is not yet
 * believed: its seed runs again at the steady one. If that passes, and needs far less time, the
 * block stays steady, at least for the wait that was ended last. If it fails alike, the failure is
 * the program's own. */
#ifndef RB_DECIDE_HASTE_H
#define RB_DECIDE_HASTE_H

#include "scheduler/base/base.h"

/* The number of events after which rb_haste_tick is due. */
extern uint32_t rb_next_tick;

void rb_haste_begin(void);
/* A replay is hurried only if the schedule that its plan came from was. */
void rb_haste_set_pace(bool is_replay, bool systematic);
void rb_haste_tick(void);

/* The running thread has read a clock there. */
void rb_haste_note_reading(rb_site site);

/* A schedule of a block has ended: in the finding with the key `failure`, or at a bound, or else
 * well. Returns false if it is not to be reported, and its seed must run again. */
bool rb_haste_believes(uint64_t failure, bool reached_bound);

#endif
