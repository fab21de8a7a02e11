/* Calls on an open file, other than reads, writes and locks. */
#include "scheduler/intercept/files/files.h"
#include "scheduler/intercept/files/view.h"
#include "scheduler/intercept/sync/sync.h"

#include <sys/ioctl.h>

static bool await_file(const struct rb_system_call *call, unsigned use) {
    bool is_file = rb_end_of((int)call->a[0]).kind == RB_FILE;
    if (is_file)
        rb_file_step(call->self, (int)call->a[0], use, call->site);
    return is_file;
}

long rb_examine_file(const struct rb_system_call *call) {
    long number = call->number;
    /* The C library looks at a stream's file only to choose the size of a buffer. */
    const struct rb_module *module = rb_module_holding(call->caller);
    if (!module || !module->is_c_library)
        await_file(call, RB_READS_FILE);
    long result = rb_pass_on(call);
    void *output = (void *)(number == SYS_fstat        ? call->a[1]
                            : number == SYS_newfstatat ? call->a[2]
                            : number == SYS_statx      ? call->a[4]
                                                       : 0);
    if (result == 0 && output) {
        rb_show_file_times(call->self, number, output);
        rb_access_for(call->caller, output,
                      number == SYS_statx ? sizeof(struct statx) : sizeof(struct stat), RB_WRITES);
    }
    return result;
}

long rb_change_file(const struct rb_system_call *call) {
    int fd = (int)call->a[0];
    bool is_file = await_file(call, RB_WRITES_FILE);
    /* These two fail unless the file is open for writing, and so lies in the copy. */
    bool needs_writing = call->number == SYS_ftruncate || call->number == SYS_fallocate;
    long result = needs_writing || rb_view_may_change(fd) ? rb_pass_on(call) : 0;
    if (result < 0 || !is_file)
        return result;
    struct rb_file *file = &rb_files[rb_end_of(fd).file];
    uint64_t before = file->changed_at;
    rb_file_was_used(call->self, fd, RB_WRITES_FILE);
    if (!needs_writing)
        file->changed_at = before;
    if (rb_sets_times(call->number))
        rb_note_given_times(file, call->number, call->a[2]);
    return result;
}

/* What no later schedule will see need not reach the disk. */
long rb_sync_file(const struct rb_system_call *call) {
    if (call->self)
        rb_test_cancel(call->self);
    bool is_kept = !await_file(call, RB_READS_FILE) || !rb_config.is_private ||
                   rb_end_of((int)call->a[0]).traits & RB_IS_DEVICE;
    return is_kept ? rb_pass_on(call) : 0;
}

long rb_seek(const struct rb_system_call *call) {
    await_file(call, RB_MOVES_OFFSET);
    long result;
    return rb_seek_in_listing(call, &result) ? result : rb_pass_on(call);
}

long rb_list(const struct rb_system_call *call) {
    struct rb_thread *self = call->self;
    bool is_event = self && rb_controls_world() && rb_end_of((int)call->a[0]).kind == RB_FILE;
    if (is_event)
        rb_step(self, RB_OP_OTHER, RB_TREE_OBJECT, call->site);
    char folder[RB_PATH_SIZE];
    if (is_event && rb_path_of((int)call->a[0], folder) >= 0)
        rb_acquire_entries(self, folder);
    return rb_config.is_private ? rb_read_listing(call) : rb_pass_on(call);
}

long rb_ioctl(const struct rb_system_call *call) {
    struct rb_thread *self = call->self;
    int fd = (int)call->a[0];
    struct rb_end end = rb_end_of(fd);
    bool counts_bytes = (unsigned)call->a[1] == FIONREAD;
    if (counts_bytes && !await_file(call, RB_READS_FILE) && end.kind != RB_FOREIGN && self &&
        rb_controls_world()) {
        rb_descriptor_step(self, RB_OP_LOAD, end, call->site);
        rb_acquire_through(self, end);
    }
    long result = rb_pass_on(call);
    rb_access_for(call->caller, (void *)call->a[2], counts_bytes && result == 0 ? sizeof(int) : 0,
                  RB_WRITES);
    return result;
}
