/* A thread's life, from its creation to its last event. */
#ifndef RB_INTERCEPT_PROCESS_LIFE_H
#define RB_INTERCEPT_PROCESS_LIFE_H

#include "scheduler/intercept/intercept.h"

/* Runs `body` as thread 0, which is hidden at first. It does not return. */
__attribute__((noreturn)) void rb_run_main_thread(void (*body)(void));

/* Makes a thread whose first event is pending. Its creator has just run RB_OP_CREATE. */
struct rb_thread *rb_thread_create(struct rb_thread *creator, void *(*routine)(void *),
                                   void *argument, size_t stack_size);

/* Calls the thread's routine, and then ends the thread, also after pthread_exit. */
__attribute__((noreturn)) void rb_thread_run(struct rb_thread *self);

/* A library's constructor runs before there is a schedule, so a thread that it creates is started
 * at the beginning of each. Sets `*handle` to what that thread's will be. */
void rb_defer_thread(pthread_t *handle, void *(*routine)(void *), void *argument, size_t stack_size,
                     bool detached, rb_site site);
void rb_start_deferred_threads(struct rb_thread *self);

/* As pthread_create, pthread_join and pthread_detach. thread.c has them. */
int rb_create(struct rb_thread *self, pthread_t *handle, const pthread_attr_t *attributes,
              void *(*routine)(void *), void *argument, rb_site site);
int rb_join(struct rb_thread *self, pthread_t handle, void **result, uint64_t deadline,
            rb_site site);
int rb_detach(struct rb_thread *self, pthread_t handle, rb_site site);

rb_handler rb_sched_yield, rb_prctl, rb_exit_group;

#endif
