/* The names that a program gives its threads and buffers. */
#ifndef RB_REPORT_NAMES_H
#define RB_REPORT_NAMES_H

#include "scheduler/core/thread.h"

struct rb_name {
    char text[RB_NAME_SIZE];
};

/* `thread` is NULL if it is not known. */
struct rb_name rb_thread_name(const struct rb_thread *thread);
void rb_set_thread_name(struct rb_thread *thread, const char *name);

/* NULL if none of the names given lately covers `address`. */
const char *rb_buffer_name(uintptr_t address);
void rb_set_buffer_name(uintptr_t address, size_t size, const char *name);

/* Sends the names given before the snapshot, for a log of events. */
void rb_send_names(void);

#endif
