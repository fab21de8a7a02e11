/* What runs when a thread or the program ends. The C library's own lists would run it after the
 * scheduler had let go, so the interceptors keep it here. */
#ifndef RB_INTERCEPT_PROCESS_CLEANUP_H
#define RB_INTERCEPT_PROCESS_CLEANUP_H

#include "scheduler/core/thread.h"

/* `destructor` may be NULL, as for a key that has been deleted. */
void rb_set_key_destructor(pthread_key_t key, void (*destructor)(void *));

/* Gives the calling thread the values of keys that rb_save_key_values took from another. */
void rb_save_key_values(void);
void rb_restore_key_values(void);

void rb_at_thread_exit(void (*function)(void *), void *argument);
void rb_at_exit(void (*function)(void *), void *argument, const void *module);
void rb_on_exit(void (*function)(int, void *), void *argument);
void rb_at_quick_exit(void (*function)(void *));

/* loader.c: keeps dlclose from unloading the library that holds such a function. */
void rb_pin_library(const void *address);

/* Runs the calling thread's destructors of thread_local objects, then of keys. */
void rb_run_thread_destructors(void);

/* Runs the exit handlers that `module` registered, or all if it is NULL. */
void rb_run_exit_handlers(const void *module, int status);
void rb_run_quick_exit_handlers(void);

/* Warns if the thread, which is ending, still has the detector overlook it. */
void rb_check_ignores(const struct rb_thread *self);

/* exit, for a controlled thread. Other threads run on while its handlers do. */
__attribute__((noreturn)) void rb_exit_program(int status, rb_site site);

/* _exit, and the end of every program that exits. */
__attribute__((noreturn)) void rb_end_program(int status, rb_site site);

#endif
