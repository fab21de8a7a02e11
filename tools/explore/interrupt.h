/* Ctrl-C, SIGTERM and SIGHUP ask a run to end with what it has. */
#ifndef RB_EXPLORE_INTERRUPT_H
#define RB_EXPLORE_INTERRUPT_H

#include <stdbool.h>

/* From now on the first such signal is only noted. Another, a second or more later, kills. */
void rb_watch_interrupts(void);
bool rb_interrupted(void);

#endif
