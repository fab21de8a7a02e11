/* How glibc lays out a thread: a control block, with the thread-local storage below it. The block's
 * address is the thread's *handle*: its pthread_t, and its thread pointer. */
#ifndef RB_ARCH_THREAD_LAYOUT_H
#define RB_ARCH_THREAD_LAYOUT_H

#include "scheduler/base/base.h"

/* Call it on the first thread, before any constructor. Returns the size of a thread's data. */
size_t rb_learn_thread_layout(void);

/* Where pthread_create puts the control block on a stack that ends at `top`. */
uintptr_t rb_handle_below(uintptr_t top);
/* The control block and the thread-local storage. */
struct rb_extent rb_thread_data(uintptr_t handle);
/* Builds both, as pthread_create would, and puts the thread's own _res just below them. */
void rb_furnish_thread(uintptr_t handle);

/* Gives the calling thread the thread-local values that constructors left on the first thread. */
void rb_inherit_first_thread(void);
uintptr_t rb_first_thread_handle(void);

/* The kernel notes a real thread's CPU here whenever it moves, and kills a thread if it cannot. */
struct rb_extent rb_bytes_that_kernel_writes(uintptr_t handle);
struct rb_extent rb_pages_that_kernel_writes(uintptr_t handle);

#endif
