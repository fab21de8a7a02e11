/* The functions of ThreadSanitizer's runtime that we call. They are the same in clang 14 and 22,
 * whose own headers declare only some of them. */
#ifndef RB_DETECT_TSAN_INTERFACE_H
#define RB_DETECT_TSAN_INTERFACE_H

#include "scheduler/core/thread.h"

/* Declares real_NAME, the function that the linker's wrap hides, and defines the wrap. A wrap ends
 * with RB_JUMP, so that ThreadSanitizer finds the program's return address and not ours. */
#define RB_WRAP_REAL(symbol, type, name, ...)                                                      \
    type real_##name(__VA_ARGS__) __asm__("__real_" symbol) __attribute__((weak));                 \
    RB_EXPORT type wrap_##name(__VA_ARGS__) __asm__("__wrap_" symbol);                             \
    type wrap_##name(__VA_ARGS__)
#define RB_WRAP_HOOK(type, name, ...) RB_WRAP_REAL("__tsan_" #name, type, name, __VA_ARGS__)
#define RB_JUMP __attribute__((musttail)) return

void real_func_entry(void *return_address) __asm__("__real___tsan_func_entry");
void real_func_exit(void) __asm__("__real___tsan_func_exit");

void __tsan_read_range_pc(const void *address, size_t size, uintptr_t return_address);
void __tsan_write_range_pc(const void *address, size_t size, uintptr_t return_address);
void __tsan_acquire(void *address);
void __tsan_release(void *address);
void __tsan_mutex_destroy(void *address, unsigned flags);
void __tsan_ignore_thread_begin(void);
void __tsan_ignore_thread_end(void);
void AnnotateIgnoreWritesBegin(const char *file, int line);
void AnnotateIgnoreWritesEnd(const char *file, int line);

void __sanitizer_set_death_callback(void (*callback)(void));

/* 0 unless a live block starts there. */
size_t __sanitizer_get_allocated_size(const void *pointer);

/* Each fills `stack` with return addresses, innermost first, and leaves the rest of it alone. */
int __tsan_get_report_data(void *report, const char **type, int *count, int *stack_count,
                           int *access_count, int *location_count, int *mutex_count,
                           int *thread_count, int *unique_thread_count, uintptr_t *stack,
                           size_t stack_size);
int __tsan_get_report_stack(void *report, size_t index, uintptr_t *stack, size_t stack_size);
int __tsan_get_report_mop(void *report, size_t index, int *thread, uintptr_t *address, int *size,
                          int *writes, int *atomic, uintptr_t *stack, size_t stack_size);
int __tsan_get_report_loc(void *report, size_t index, const char **type, uintptr_t *global,
                          uintptr_t *start, size_t *size, int *thread, int *fd, int *suppressable,
                          uintptr_t *stack, size_t stack_size);
int __tsan_get_report_thread(void *report, size_t index, int *thread, uint64_t *kernel_id,
                             int *running, const char **name, int *parent, uintptr_t *stack,
                             size_t stack_size);

/* ---- history.c ----
 * The latest accesses of a schedule. ThreadSanitizer knows the stack of an earlier access, but not
 * which event it was, and an explanation needs that. */

/* The running event makes this access. */
void rb_remember_access(const struct rb_thread *self, uintptr_t address, size_t size, rb_site site);

/* The last event in which the thread accessed the 8 bytes around `address` at `site`, or 0 if that
 * is forgotten. */
uint32_t rb_event_of_access(const struct rb_thread *thread, uintptr_t address, rb_site site);

#endif
