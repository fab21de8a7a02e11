/* fdopen. The C library reads and writes a stream's descriptor by calls that cannot be intercepted,
 * so a stream on one of the program's channels is made of callbacks. */
#include "scheduler/intercept/fd.h"
#include "scheduler/report/channel.h"
#include "scheduler/worker/start.h"

#include <stdio.h>
#include <stdio_ext.h>

static bool is_in_use[RB_MAX_DESCRIPTORS];

/* The thread gives way only if it must wait, since it is in the middle of a stream's operation. */
static long call(long number, void *cookie, const char *buffer, size_t size, uintptr_t caller) {
    const long arguments[6] = {(long)cookie, (long)buffer, (long)size};
    struct rb_thread *self = rb_self;
    long result;
    if (!self) {
        if (!rb_controlled || !rb_descriptor_call(number, arguments, 0, &result))
            result = rb_guarded_call(number, arguments);
        return rb_kernel_result(result);
    }
    if (is_in_use[arguments[0]])
        rb_refuse("a thread uses the stream of descriptor %ld while another waits inside it; give "
                  "the stream to one thread, or use read and write",
                  arguments[0]);
    is_in_use[arguments[0]] = true;
    self->unswitchable++;
    rb_descriptor_call(number, arguments, rb_site_at(caller), &result);
    self->unswitchable--;
    is_in_use[arguments[0]] = false;
    return rb_kernel_result(result);
}

static ssize_t read_stream(void *cookie, char *buffer, size_t size) {
    return call(SYS_read, cookie, buffer, size, RB_CALLER_ADDRESS);
}

static ssize_t write_stream(void *cookie, const char *buffer, size_t size) {
    long count = call(SYS_write, cookie, buffer, size, RB_CALLER_ADDRESS);
    return RB_MAX(count, 0);
}

static int seek_stream(void *cookie, off64_t *offset, int origin) {
    (void)cookie, (void)offset, (void)origin;
    return rb_failure(ESPIPE);
}

static int close_stream(void *cookie) {
    return (int)call(SYS_close, cookie, NULL, 0, RB_CALLER_ADDRESS);
}

RB_INTERCEPTOR FILE *fdopen(int fd, const char *mode) {
    if (!rb_controlled || rb_end_of(fd).kind == RB_FOREIGN)
        return RB_REAL(fdopen)(fd, mode);
    FILE *stream =
        fopencookie((void *)(intptr_t)fd, mode,
                    (cookie_io_functions_t){read_stream, write_stream, seek_stream, close_stream});
    if (stream) {
        stream->_fileno = fd;
        /* Or fflush(NULL) would wait for a reader's lock, where no other thread can run. */
        __fsetlocking(stream, FSETLOCKING_BYCALLER);
    }
    return stream;
}
