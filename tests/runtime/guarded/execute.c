/* Stands between the runtime and dnnl_primitive_execute, through the linker's --wrap. No sanitizer
 * sees inside a generated kernel, but the processor does: the kernel gets a copy of each buffer,
 * be it an input, the output, packed weights or a scratchpad, next to pages that it cannot touch.
 *
 * A buffer seldom fills whole pages, so each kernel runs twice: with its buffers just after a
 * guard, and just before one. A stray access ends the process with SIGSEGV, and a changed input
 * with SIGABRT. */
#include "runtime/dnnl/describe.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

dnnl_status_t __real_dnnl_primitive_execute(const_dnnl_primitive_t primitive, dnnl_stream_t stream,
                                            int count, const dnnl_exec_arg_t *arguments);
__typeof__(__real_dnnl_primitive_execute) __wrap_dnnl_primitive_execute;

/* The guards are wider than any stride in the tests, so a kernel cannot step over one. */
enum { BUFFERS = RT_MAX_INPUTS + 2, ROOM_BYTES = 32 << 20, GUARD_BYTES = 1 << 20 };

struct buffer {
    char *room; /* between two guards */
    char *original, *copy;
    size_t size;
    int argument;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards all below */
static struct buffer buffers[BUFFERS];
static const char *implementation;

/* Returns to the same access, which then meets the default action. */
static void name_stray_access(int number, siginfo_t *info, void *context) {
    (void)number, (void)context;
    const char *address = info->si_addr;
    for (const struct buffer *b = buffers; b < buffers + BUFFERS; b++)
        if (address >= b->room - GUARD_BYTES && address < b->room + ROOM_BYTES + GUARD_BYTES)
            (void)fprintf(stderr,
                          "oneDNN's %s touched byte %td of argument %d, which has %zu bytes; "
                          "DNNL_VERBOSE=2 shows the primitive\n",
                          implementation, address - b->copy, b->argument, b->size);
}

static void set_up_guards(void) {
    for (struct buffer *b = buffers; b < buffers + BUFFERS; b++) {
        char *mapping = mmap(NULL, ROOM_BYTES + 2 * GUARD_BYTES, PROT_NONE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (mapping == MAP_FAILED ||
            mprotect(mapping + GUARD_BYTES, ROOM_BYTES, PROT_READ | PROT_WRITE) != 0)
            rt_die("cannot map the guarded buffers");
        b->room = mapping + GUARD_BYTES;
    }
    struct sigaction action = {.sa_sigaction = name_stray_access,
                               .sa_flags = SA_SIGINFO | SA_RESETHAND};
    sigaction(SIGSEGV, &action, NULL);
}

/* `stand_in` gets a memory object of its own: a new handle would free what the original owns. */
static dnnl_status_t take_over(struct buffer *buffer, const dnnl_exec_arg_t *argument,
                               dnnl_exec_arg_t *stand_in) {
    const rt_md *md = NULL;
    RT_DNNL_TRY(dnnl_memory_get_memory_desc(argument->memory, &md));
    RT_DNNL_TRY(dnnl_memory_get_data_handle(argument->memory, (void **)&buffer->original));
    buffer->size = dnnl_memory_desc_get_size(md);
    if (buffer->size > ROOM_BYTES)
        rt_die("a buffer is too large for its guarded room; raise ROOM_BYTES");
    stand_in->arg = buffer->argument = argument->arg;
    return dnnl_memory_create(&stand_in->memory, md, rt_dnnl_engine(), DNNL_MEMORY_NONE);
}

static bool is_input(const struct buffer *buffer) {
    return buffer->argument != DNNL_ARG_DST && buffer->argument != DNNL_ARG_SCRATCHPAD;
}

static bool adds_to_output(const_dnnl_primitive_t primitive) {
    const_dnnl_primitive_desc_t descriptor = NULL;
    const_dnnl_primitive_attr_t attributes = NULL;
    const_dnnl_post_ops_t post_ops = NULL;
    dnnl_primitive_get_primitive_desc(primitive, &descriptor);
    dnnl_primitive_desc_get_attr(descriptor, &attributes);
    dnnl_primitive_attr_get_post_ops(attributes, &post_ops);
    return dnnl_post_ops_get_kind(post_ops, 0) == dnnl_sum;
}

/* What the kernel is to write starts as NaNs, so a place that it skips shows in the result. */
static dnnl_status_t execute_on_copies(const_dnnl_primitive_t primitive, dnnl_stream_t stream,
                                       int count, const dnnl_exec_arg_t *arguments, bool at_end) {
    for (struct buffer *b = buffers; b < buffers + count; b++) {
        b->copy = at_end ? b->room + ROOM_BYTES - b->size : b->room;
        if (is_input(b) || (b->argument == DNNL_ARG_DST && adds_to_output(primitive)))
            memcpy(b->copy, b->original, b->size);
        else
            memset(b->copy, 0xff, b->size);
        RT_DNNL_TRY(dnnl_memory_set_data_handle(arguments[b - buffers].memory, b->copy));
    }
    RT_DNNL_TRY(__real_dnnl_primitive_execute(primitive, stream, count, arguments));
    RT_DNNL_TRY(dnnl_stream_wait(stream));
    for (const struct buffer *b = buffers; b < buffers + count; b++)
        if (is_input(b) && memcmp(b->copy, b->original, b->size) != 0)
            rt_die("oneDNN changed an input; DNNL_VERBOSE=1 shows the primitive");
    return dnnl_success;
}

static dnnl_status_t execute_guarded(const_dnnl_primitive_t primitive, dnnl_stream_t stream,
                                     int count, const dnnl_exec_arg_t *arguments) {
    const_dnnl_primitive_desc_t descriptor = NULL;
    RT_DNNL_TRY(dnnl_primitive_get_primitive_desc(primitive, &descriptor));
    RT_DNNL_TRY(
        dnnl_primitive_desc_query(descriptor, dnnl_query_impl_info_str, 0, &implementation));
    dnnl_exec_arg_t stand_ins[BUFFERS];
    for (int i = 0; i < count; i++)
        RT_DNNL_TRY(take_over(&buffers[i], &arguments[i], &stand_ins[i]));
    RT_DNNL_TRY(execute_on_copies(primitive, stream, count, stand_ins, false));
    RT_DNNL_TRY(execute_on_copies(primitive, stream, count, stand_ins, true));
    for (int i = 0; i < count; i++) {
        if (buffers[i].argument == DNNL_ARG_DST)
            memcpy(buffers[i].original, buffers[i].copy, buffers[i].size);
        dnnl_memory_destroy(stand_ins[i].memory);
    }
    return dnnl_success;
}

dnnl_status_t __wrap_dnnl_primitive_execute(const_dnnl_primitive_t primitive, dnnl_stream_t stream,
                                            int count, const dnnl_exec_arg_t *arguments) {
    pthread_mutex_lock(&lock);
    if (!buffers[0].room)
        set_up_guards();
    dnnl_status_t status = execute_guarded(primitive, stream, count, arguments);
    pthread_mutex_unlock(&lock);
    return status;
}
