/* Child processes. They run as they would without racebench, beside the schedule. */
#ifndef RB_INTERCEPT_PROCESS_H
#define RB_INTERCEPT_PROCESS_H

#include <stdbool.h>

/* Whether the program has started one, which may end a wait that no thread could. */
extern bool rb_has_children;

/* Whether this process is a fork of a controlled one. It has one thread, and racebench's heap. */
extern bool rb_is_child;

#endif
