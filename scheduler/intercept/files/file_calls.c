/* Calls on an open file, other than reads, writes and locks. */
#include "scheduler/core/clock.h"
#include "scheduler/intercept/files/files.h"
#include "scheduler/intercept/files/view.h"
#include "scheduler/intercept/sync/sync.h"
#include "scheduler/intercept/sync/time.h"

#include <sys/ioctl.h>
#include <sys/sysmacros.h>

static bool await_file(const struct rb_system_call *call, unsigned use) {
    bool is_file = rb_end_of((int)call->a[0]).kind == RB_FILE;
    if (is_file)
        rb_file_step(call->self, (int)call->a[0], use, call->site);
    return is_file;
}

void rb_set_file_times(struct rb_thread *self, long number, void *result) {
    struct stat *status = result;
    struct statx *extended = result;
    const struct rb_file *file = rb_find_file(
        number != SYS_statx
            ? status
            : &(struct stat){.st_dev = makedev(extended->stx_dev_major, extended->stx_dev_minor),
                             .st_ino = extended->stx_ino});
    if (!file || file->changed_at == RB_FOREVER || !rb_controls_world())
        return;
    if (self)
        rb_acquire(self, rb_object_at(RB_FILE_OBJECT((uint64_t)(file - rb_files))));
    struct timespec time = rb_clock_reading(CLOCK_REALTIME, file->changed_at);
    if (number != SYS_statx)
        status->st_atim = status->st_mtim = status->st_ctim = time;
    else
        extended->stx_atime = extended->stx_mtime = extended->stx_ctime =
            (struct statx_timestamp){time.tv_sec, .tv_nsec = (uint32_t)time.tv_nsec};
}

bool rb_sets_times(long number) {
    return number == SYS_utimensat || number == SYS_futimesat || number == SYS_utimes ||
           number == SYS_utime;
}

bool rb_are_times_given(long number, long times) {
    return times &&
           !(number == SYS_utimensat && ((const struct timespec *)times)[1].tv_nsec == UTIME_NOW);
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
        rb_set_file_times(call->self, number, output);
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
    uint64_t *changed_at = &rb_files[rb_end_of(fd).file].changed_at, before = *changed_at;
    rb_file_was_used(call->self, fd, RB_WRITES_FILE);
    if (!needs_writing && !rb_sets_times(call->number))
        *changed_at = before;
    else if (!needs_writing && rb_are_times_given(call->number, call->a[2]))
        *changed_at = RB_FOREVER;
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
