/* What the program prints. */
#ifndef RB_REPORT_OUTPUT_H
#define RB_REPORT_OUTPUT_H

#include "scheduler/base/base.h"

/* Points standard output and error where rb_config says. */
void rb_output_init(void);

/* What has been written so far comes before every schedule's own output. */
void rb_output_snapshot(void);
/* Returns where this schedule's starts. */
long rb_output_begin(void);

/* For the supervisor, while a schedule runs: frees the memory of all that will not be sent. Returns
 * how soon to do that again, in nanoseconds. */
uint64_t rb_output_trim(long start);

/* Flushes what a failing program has buffered, and sends it all, if output is captured. */
void rb_output_send(void);

#endif
