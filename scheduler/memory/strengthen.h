/* Experiments with stronger memory orders than the program has, for 'racebench explain'. */
#ifndef RB_MEMORY_STRENGTHEN_H
#define RB_MEMORY_STRENGTHEN_H

#include "scheduler/core/thread.h"

/* `orders` must last for the schedule. With `lists`, each weak atomic and fence is told of. Either
 * makes the schedule keep its stores, since only that path looks here. */
void rb_strengthen_begin(const struct rb_atomic_order *orders, uint32_t count, bool lists);

/* Tells of the running atomic or fence, if that was asked for. */
void rb_list_order(const struct rb_thread *self, int order);

/* The order that the announced one is to have. */
int rb_strengthened(const struct rb_thread *self, int order);

#endif
