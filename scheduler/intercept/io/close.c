/* Closing and duplicating descriptors. racebench's own seem closed to the program. */
#include "scheduler/intercept/io/io.h"

#include <fcntl.h>
#include <linux/close_range.h>

/* Any other prebuilt library may order its calls with atomics that no hook sees. ThreadSanitizer
 * could not be made to forget a descriptor's past when its number is used again. */
static bool is_checked(const struct rb_thread *self, int fd, rb_site site) {
    const struct rb_module *module = rb_is_prebuilt(site) ? rb_module_of(site) : NULL;
    return self && rb_controls_world() && !rb_hello.tsan && (unsigned)fd < RB_UNPAIRED &&
           (!rb_is_prebuilt(site) || (module && (module->is_c_library || module->is_cxx_library)));
}

void rb_use_descriptor(struct rb_thread *self, int fd, rb_site site) {
    if (is_checked(self, fd, site))
        rb_check_range(self, rb_descriptor_byte(fd), 1, 0, site);
}

/* The event of closing `fd`, after which the other end may see the end of its input. What the C
 * library has opened for itself is none of the schedule's business. */
static void await_close(struct rb_thread *self, int fd, rb_site site) {
    struct rb_end end = rb_end_of(fd);
    bool is_plain = end.kind == RB_FOREIGN || end.kind == RB_FILE;
    if (!self || fd < 0 || (is_plain && !rb_controls_world()) ||
        (end.kind == RB_FOREIGN && rb_is_prebuilt(site)))
        return;
    const struct rb_range also[] = {RB_ALSO(RB_DESCRIPTOR_TABLE, 1, true),
                                    RB_ALSO(RB_FILE_OBJECT(end.file), end.kind == RB_FILE, true)};
    rb_announce(self, RB_OP_SIGNAL, RB_DESCRIPTOR_OBJECT(is_plain ? (uint32_t)fd : end.number),
                site);
    rb_point_with(self, also, RB_COUNT(also));
    rb_fire_timers(self);
}

static void note_closing(struct rb_thread *self, int fd, unsigned flags, rb_site site) {
    struct rb_end end = rb_end_of(fd);
    if (is_checked(self, fd, site) && (end.kind != RB_FOREIGN || !rb_is_prebuilt(site)))
        rb_check_range(self, rb_descriptor_byte(fd), 1, flags, site);
    if (self && end.kind == RB_FILE && rb_files[end.file].lockers)
        rb_release(self, rb_object_at(RB_FILE_OBJECT(end.file)));
    if (self && end.kind != RB_FOREIGN && end.kind != RB_FILE) {
        rb_check_close(self, fd, site);
        rb_stream_is_closing(fd);
        rb_release_through(self, end);
    }
}

static void note_closed(struct rb_thread *self, struct rb_end end) {
    if (self && end.kind != RB_FOREIGN) {
        rb_conduit_changed(self, end);
        rb_note_news();
    }
}

long rb_close(const struct rb_system_call *call) {
    int fd = (int)call->a[0];
    if (rb_is_private_fd(fd))
        return -EBADF;
    await_close(call->self, fd, call->site);
    note_closing(call->self, fd, RB_WRITES, call->site);
    struct rb_end end = rb_end_of(fd);
    long result = rb_pass_on(call);
    rb_opened_as(fd, (struct rb_end){0});
    note_closed(call->self, end);
    return result;
}

/* Up to racebench's own it goes one by one, so that a restore knows which were open. */
long rb_close_range(const struct rb_system_call *call) {
    enum { BEYOND_OURS = RB_FIRST_PRIVATE_FD + RB_PRIVATE_FDS };
    unsigned first = (unsigned)call->a[0], last = (unsigned)call->a[1];
    if (first > last || (unsigned)call->a[2] & ~(unsigned)CLOSE_RANGE_UNSHARE)
        return rb_pass_on(call);
    unsigned end = (unsigned)RB_MAX(BEYOND_OURS, rb_ends.count);
    for (unsigned fd = first; fd <= last && fd < end; fd++)
        if (rb_syscall(SYS_fcntl, fd, F_GETFD) >= 0)
            rb_close(&(struct rb_system_call){
                SYS_close, {fd}, call->self, call->site, .caller = call->caller});
    return last < end ? 0 : rb_syscall(SYS_close_range, RB_MAX(first, end), last);
}

void rb_close_everything(int first) {
    for (int fd = RB_FIRST_PRIVATE_FD + RB_PRIVATE_FDS, last = INT32_MAX; fd >= first - 1; fd--) {
        if (fd >= first && !rb_is_private_fd(fd))
            continue;
        rb_syscall(SYS_close_range, fd + 1, last);
        last = fd - 1;
    }
    rb_note_news();
}

/* dup2 replaces its target in one step, so that is a use of it and no close. */
long rb_duplicate(const struct rb_system_call *call) {
    struct rb_thread *self = call->self;
    int fd = (int)call->a[0], target = (int)call->a[1];
    bool replaces = (call->number == SYS_dup2 || call->number == SYS_dup3) && target != fd;
    if (replaces && rb_is_private_fd(target))
        rb_refuse("%s replaces descriptor %d, which is racebench's own; use a lower number",
                  rb_module_name(rb_site_at(call->caller)), target);
    if (replaces) {
        await_close(self, target, call->site);
        note_closing(self, target, 0, call->site);
    } else if (rb_end_of(fd).kind == RB_FILE) {
        rb_file_step(self, fd, RB_READS_FILE, call->site);
    }
    struct rb_end end = rb_end_of(fd), closed = replaces ? rb_end_of(target) : (struct rb_end){0};
    long copy = rb_is_private_fd(fd) ? -EBADF : rb_pass_on(call);
    rb_opened_as(copy, end);
    note_closed(self, closed);
    return copy;
}
