/* Child processes. They run as they would without racebench, beside the schedule. */
#ifndef RB_INTERCEPT_PROCESS_CHILDREN_H
#define RB_INTERCEPT_PROCESS_CHILDREN_H

#include "scheduler/base/base.h"

#include <stdbool.h>

/* Whether the program has started one, which may end a wait that no thread could. */
extern bool rb_has_children;

#endif
