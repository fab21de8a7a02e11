#include "scheduler/arch/thread_layout.h"

#include "scheduler/arch/sync_layout.h"
#include "scheduler/base/channel.h"
#include "scheduler/base/lifetime.h"

#include <dlfcn.h>
#include <pthread.h>
#include <resolv.h>

enum { MAX_CONTROL_WORDS = 512 };

/* glibc keeps the shape of a thread to itself, but tells debuggers and sanitizers this much. */
static struct {
    size_t thread_data_size; /* static thread-local storage and the control block */
    size_t alignment;
    size_t control_size;
    ptrdiff_t rseq_offset;     /* from the control block: inside it, or since glibc 2.41 below it */
    ptrdiff_t resolver_offset; /* of the pointer to _res; 0 if it is not known */
    void *(*allocate_tls)(void *control_block);
} glibc;

/* The first thread's control block before anything has used it: the model for a fiber's. */
static RB_TABLE struct {
    uintptr_t handle;
    uintptr_t words[MAX_CONTROL_WORDS];
    size_t self_pointers[MAX_CONTROL_WORDS];
    size_t self_pointer_count;
} model;

size_t rb_learn_thread_layout(void) {
    void (*static_info)(size_t *, size_t *) =
        (void (*)(size_t *, size_t *))dlsym(RTLD_DEFAULT, "_dl_get_tls_static_info");
    const uint32_t *control_size = dlsym(RTLD_DEFAULT, "_thread_db_sizeof_pthread");
    glibc.allocate_tls = (void *(*)(void *))dlsym(RTLD_DEFAULT, "_dl_allocate_tls");
    if (!static_info || !control_size || !glibc.allocate_tls || *control_size > sizeof model.words)
        rb_refuse("this C library is not supported; racebench needs glibc 2.34 or later");
    static_info(&glibc.thread_data_size, &glibc.alignment);
    glibc.control_size = *control_size;
    const ptrdiff_t *rseq_offset = dlsym(RTLD_DEFAULT, "__rseq_offset");
    glibc.rseq_offset = rseq_offset ? *rseq_offset : 0;

    model.handle = pthread_self();
    const char *resolver = dlsym(RTLD_DEFAULT, "__resp");
    glibc.resolver_offset = resolver ? resolver - (const char *)model.handle : 0;
    memcpy(model.words, (void *)model.handle, glibc.control_size);
    for (size_t i = 0; i < glibc.control_size / sizeof(uintptr_t); i++)
        if (model.words[i] - model.handle < glibc.control_size)
            model.self_pointers[model.self_pointer_count++] = i;
    if (model.handle != (uintptr_t)__builtin_thread_pointer() ||
        glibc.control_size >= glibc.thread_data_size)
        rb_refuse_layout("threads");
    return glibc.thread_data_size;
}

uintptr_t rb_handle_below(uintptr_t top) {
    return rb_round_down(top - glibc.control_size, glibc.alignment);
}

struct rb_extent rb_thread_data(uintptr_t handle) {
    uintptr_t end = handle + glibc.control_size;
    return (struct rb_extent){end - glibc.thread_data_size, end};
}

void rb_furnish_thread(uintptr_t handle) {
    uintptr_t *words = (uintptr_t *)handle;
    memcpy(words, model.words, glibc.control_size);
    for (size_t i = 0; i < model.self_pointer_count; i++)
        words[model.self_pointers[i]] += (uintptr_t)words - model.handle;
    glibc.allocate_tls(words);
    struct __res_state *resolver =
        (struct __res_state *)rb_round_down(rb_thread_data(handle).start, 16) - 1;
    if (glibc.resolver_offset)
        *(void **)(handle + (uintptr_t)glibc.resolver_offset) =
            memset(resolver, 0, sizeof *resolver);
}

void rb_inherit_first_thread(void) {
    size_t size = glibc.thread_data_size - glibc.control_size;
    memcpy((char *)pthread_self() - size, (char *)model.handle - size, size);
}

uintptr_t rb_first_thread_handle(void) {
    return model.handle;
}

struct rb_extent rb_bytes_that_kernel_writes(uintptr_t handle) {
    enum { RSEQ_SIZE = 32 };
    uintptr_t start = handle + (uintptr_t)glibc.rseq_offset;
    return (struct rb_extent){start, start + RSEQ_SIZE};
}

struct rb_extent rb_pages_that_kernel_writes(uintptr_t handle) {
    return (struct rb_extent){
        rb_round_down(handle + (uintptr_t)RB_MIN(glibc.rseq_offset, 0), RB_PAGE),
        rb_round_up(handle + glibc.control_size, RB_PAGE)};
}
