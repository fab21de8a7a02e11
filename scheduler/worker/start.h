/* How racebench takes over a process: set up before any constructor, and in charge from the
 * executable's own constructors on. */
#ifndef RB_WORKER_START_H
#define RB_WORKER_START_H

#include "scheduler/report/channel.h"

#include <pthread.h>

/* Whether the command started this process. If not, every interceptor passes its call on. */
static inline bool rb_connected(void) {
    return rb_config.version != 0;
}

/* Whether this process reports to the command, unlike one that the program itself has forked. */
bool rb_in_schedule_process(void);

/* Whether it schedules the threads: it does unless the scheduler is 'threads'. */
extern bool rb_controlled;

/* A library's constructor runs before there is a schedule, so a thread that it creates is started
 * at the beginning of each. Sets `*handle` to what that thread's will be. */
void rb_defer_thread(pthread_t *handle, void *(*routine)(void *), void *argument, size_t stack_size,
                     bool detached, rb_site site);

#endif
