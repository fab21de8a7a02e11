/* The runtime's one error convention: a function that can fail takes a `struct rt_error *` last,
 * and fills it in when it returns false or NULL. */
#ifndef RUNTIME_BASE_ERROR_H
#define RUNTIME_BASE_ERROR_H

#include <stdbool.h>
#include <stddef.h>

struct rt_error {
    char message[200];
};

__attribute__((format(printf, 2, 3))) void rt_error_set(struct rt_error *error, const char *format,
                                                        ...);

/* Sets the message, formatted as by printf, and is false. */
#define rt_fail(error, ...) (rt_error_set(error, __VA_ARGS__), false)

/* Puts "`name`: " before the message, and returns false. */
static inline bool rt_blame(struct rt_error *error, const char *name) {
    struct rt_error cause = *error;
    return rt_fail(error, "%s: %s", name, cause.message);
}

/* Ends the process, for a failure that has no caller to report to. */
__attribute__((noreturn)) void rt_die(const char *message);

/* Memory for bookkeeping, released with free(). Running out of it ends the process; tensors come
 * from the pool, where running out is an error. rt_allocate zeroes what it returns. */
__attribute__((returns_nonnull)) void *rt_allocate(size_t count, size_t size);
__attribute__((returns_nonnull)) void *rt_reallocate(void *memory, size_t count, size_t size);

#endif
