/* The decisions of the running schedule. They lie in shared memory, so they outlive its process. */
#ifndef RB_DECIDE_RECORD_H
#define RB_DECIDE_RECORD_H

#include "scheduler/decide/pick.h"

void rb_record_init(void);
void rb_record_begin(void);

/* The run of `self` ends, and another begins. */
void rb_record_turn(const struct rb_thread *self, struct rb_turn turn);
/* The same as another process gets the turn. The new run stays empty until that has picked. */
void rb_record_departure(const struct rb_thread *self, bool is_for_good);
void rb_record_choice(const struct rb_choice *choice);

/* Ends the last run. Returns a hash of all the decisions and sites. */
uint64_t rb_record_end(void);

void rb_send_plan(void);
void rb_send_surprises(void);

#endif
