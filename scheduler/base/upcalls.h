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

/* Called every few thousand events, once a schedule has some tens of thousands. */
void rb_note_long_schedule(void);

/* ---- Of memory/hidden_order.c ---- */

/* The site of the announced event, or of the running one, is in a prebuilt library. */
void rb_announce_library_event(struct rb_thread *self);
void rb_order_library_event(struct rb_thread *self);

/* ---- Of intercept/ ---- */

enum rb_interruption { RB_NO_HANDLER, RB_HANDLER_RESTARTS, RB_HANDLER_INTERRUPTS };

/* The thread has the turn, and a signal is due. Takes that in the place of its announced event. */
enum rb_interruption rb_interrupt(struct rb_thread *self);

/* Whether a timer on CPU time is set, and its signal would be heard. */
bool rb_has_cpu_timer(void);

/* Another process has run, and has handed over to this one. */
void rb_catch_up(void);

/* Waits in real time, for at most that long, until a child that is not controlled ends or lets a
 * thread go on. Returns whether one did. */
bool rb_await_outside(uint64_t nanoseconds);

/* Ends and joins the threads that have been the other members of this one's teams. */
void rb_end_openmp_workers(struct rb_thread *self);

/* ---- Of worker/ ---- */

void rb_module_loaded(struct rb_module *module);
void rb_module_unloaded(const struct rb_module *module);

/* Takes the snapshot, and returns once in each schedule. */
void rb_take_snapshot(void);

/* While rb_now.in_opening: the thread is at a point. It may return once in each schedule. */
void rb_opening_point(struct rb_thread *self);
void rb_end_opening(void);

/* While rb_now.in_opening: the program makes this system call. */
void rb_opening_call(long number, const long arguments[6]);

/* A child of the program, which has its first turn, begins a search of its own. */
void rb_schedule_begin_child(void);

/* The time between these two does not count towards --timeout. */
void rb_schedule_stop_clock(void);
void rb_schedule_start_clock(void);

/* Reports the schedule, and leaves it for the next. In a child it ends that process, and the
 * schedule too if it has a finding that no parent could expect. */
__attribute__((noreturn)) void rb_schedule_end(void);

/* Of all the memory that the program may change, by whatever code. 0 if that cannot be known, or
 * would take too long. The running thread must have done its part in a proof. */
uint64_t rb_hash_program_memory(void);

/* A system call for the program, which a restore will undo. Returns as rb_syscall does. */
long rb_guarded_call(long number, const long arguments[6]);

/* The schedule is about to do what no restore can undo, so it is its process's last. */
RB_PRINTF(1) void rb_restore_give_up(const char *format, ...);

#endif
