/* fdopen. The C library reads and writes a stream's descriptor by calls that cannot be intercepted,
 * so a stream on one of the program's conduits is made of callbacks. */
#include "scheduler/intercept/io/io.h"

#include <stdio.h>
#include <stdio_ext.h>

static bool is_in_use[RB_MAX_DESCRIPTORS];

/* The thread gives way only if it must wait, since it is in the middle of a stream's operation. */
static long call(long number, void *cookie, const char *buffer, size_t size, uintptr_t caller) {
    struct rb_thread *self = rb_self;
    long fd = (long)cookie;
    struct rb_system_call call = {
        number, {fd, (long)buffer, (long)size}, self, self ? rb_site_at(caller) : 0, caller};
    if (!self)
        return rb_kernel_result(
            (rb_is_controlled() && number == SYS_close ? rb_close : rb_pass_on)(&call));
    if (is_in_use[fd])
        rb_refuse("a thread uses the stream of descriptor %ld while another waits inside it; give "
                  "the stream to one thread, or use read and write",
                  fd);
    is_in_use[fd] = true;
    self->unswitchable++;
    long result = (number == SYS_close ? rb_close : rb_transfer)(&call);
    self->unswitchable--;
    is_in_use[fd] = false;
    return rb_kernel_result(result);
}

static ssize_t read_stream(void *cookie, char *buffer, size_t size) {
    return call(SYS_read, cookie, buffer, size, RB_CALLER_ADDRESS);
}

static ssize_t write_stream(void *cookie, const char *buffer, size_t size) {
    long count = call(SYS_write, cookie, buffer, size, RB_CALLER_ADDRESS);
    return RB_MAX(count, 0);
}

static int seek_stream(void *cookie RB_UNUSED, off64_t *offset RB_UNUSED, int origin RB_UNUSED) {
    return rb_failure(ESPIPE);
}

static int close_stream(void *cookie) {
    return (int)call(SYS_close, cookie, NULL, 0, RB_CALLER_ADDRESS);
}

RB_INTERCEPTOR FILE *fdopen(int fd, const char *mode) {
    if (!rb_is_controlled() || rb_end_of(fd).kind == RB_FOREIGN)
        return RB_REAL(fdopen)(fd, mode);
    FILE *stream = RB_REAL(fopencookie)(
        (void *)(intptr_t)fd, mode,
        (cookie_io_functions_t){read_stream, write_stream, seek_stream, close_stream});
    if (stream) {
        stream->_fileno = fd;
        /* Or fflush(NULL) would wait for a reader's lock, where no other thread can run. */
        __fsetlocking(stream, FSETLOCKING_BYCALLER);
    }
    return stream;
}
