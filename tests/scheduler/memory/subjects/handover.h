/* A flag whose atomics no hook sees, from handover.c. */
#ifndef RB_TESTS_HANDOVER_H
#define RB_TESTS_HANDOVER_H

void handover_set(void);
int handover_is_set(void);

#endif
