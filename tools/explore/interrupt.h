/* Ctrl-C, SIGTERM and SIGHUP ask a run to end with what it has. */
#ifndef RB_EXPLORE_INTERRUPT_H
#define RB_EXPLORE_INTERRUPT_H

#include <stdbool.h>

/* From now on the first such signal is noted, and leaves a second to wind up. Another, a second or
 * more later, kills. */
void rb_watch_interrupts(void);
bool rb_interrupted(void);

#endif
