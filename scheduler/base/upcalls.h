/* Every function that a folder calls in a higher one. The linker binds them. */
#ifndef RB_BASE_UPCALLS_H
#define RB_BASE_UPCALLS_H

#include "scheduler/base/base.h"

struct rb_finding;
struct rb_module;
struct rb_thread;

/* ---- Of the detector ---- */

/* Its own interceptor of a function, through which calls are passed on, or NULL. */
void *rb_detector_interceptor(const char *name);

/* Whether the site is in libracebench, or in the ThreadSanitizer that it is linked with. */
bool rb_is_own_code(rb_site site);

/* If `address` is on its heap, says where in what block, and who allocated it. */
bool rb_describe_heap(struct rb_finding *finding, uintptr_t address, const char *name);

/* ---- Of memory/hidden_order.c ---- */

/* The site of the announced event, or of the running one, is in a prebuilt library. */
void rb_announce_library_event(struct rb_thread *self);
void rb_order_library_event(struct rb_thread *self);

/* ---- Of worker/ ---- */

void rb_module_loaded(struct rb_module *module);
void rb_module_unloaded(const struct rb_module *module);

/* Takes the snapshot, and returns once in each schedule. */
void rb_take_snapshot(void);

/* Reports the schedule, and leaves it for the next. */
__attribute__((noreturn)) void rb_schedule_end(void);

/* A system call for the program, which a restore will undo. Returns as rb_syscall does. */
long rb_guarded_call(long number, const long arguments[6]);

/* The schedule does what no restore can undo, so it runs again in a process of its own. */
__attribute__((noreturn)) RB_PRINTF(1) void rb_restore_give_up(const char *format, ...);

#endif
