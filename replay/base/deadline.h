/* When the command must be done. It first *hurries*: it starts no experiment that it can do
 * without. Then it is *out of time*, and waits for no program. Times are those of
 * g_get_monotonic_time. */
#ifndef RB_REPLAY_BASE_DEADLINE_H
#define RB_REPLAY_BASE_DEADLINE_H

#include <stdbool.h>
#include <stdint.h>

/* Each takes the place of the last such time. */
void rb_hurry_at(int64_t time_us);
void rb_run_out_of_time_at(int64_t time_us);

/* Hurries from now on, and runs out of time by then, whatever is set later. A signal handler may
 * call it. */
void rb_wind_up_by(int64_t time_us);

bool rb_must_hurry(void);
int64_t rb_time_left_us(void);

#endif
