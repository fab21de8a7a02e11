/* The names that a program gives its threads and buffers. */
#ifndef RB_REPORT_NAMES_H
#define RB_REPORT_NAMES_H

#include "scheduler/core/thread.h"

struct rb_name {
    char text[RB_NAME_SIZE];
};

/* `thread` is NULL if it is not known. */
struct rb_name rb_thread_name(const struct rb_thread *thread);
/* Tells a log of events. */
void rb_observe_thread_name(const struct rb_thread *thread);
void rb_set_thread_name(struct rb_thread *thread, const char *name);

/* NULL if none of the names given lately covers `address`. */
const char *rb_buffer_name(uintptr_t address);
void rb_set_buffer_name(uintptr_t address, size_t size, const char *name);

/* The second is empty if the thread had no task at that event. */
void rb_begin_task(const struct rb_thread *thread, const char *name);
const char *rb_task_at(const struct rb_thread *thread, uint32_t event);

/* The snapshot has been taken. */
void rb_tasks_forget(void);

/* To the race detector a descriptor is a byte, which a use reads and a close writes. */
uintptr_t rb_descriptor_byte(int fd);
/* -1 if the address is no such byte. */
int rb_descriptor_at(uintptr_t address);

/* Sends the names given before the snapshot, for a log of events. */
void rb_send_names(void);

#endif
