#include "runtime/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void rt_error_set(struct rt_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void rt_die(const char *message) {
    fprintf(stderr, "tensor runtime: %s\n", message);
    abort();
}

static void *or_die(void *memory) {
    if (!memory)
        rt_die("out of memory");
    return memory;
}

void *rt_allocate(size_t count, size_t size) {
    return or_die(calloc(count ? count : 1, size));
}

void *rt_reallocate(void *memory, size_t count, size_t size) {
    return or_die(reallocarray(memory, count ? count : 1, size));
}
