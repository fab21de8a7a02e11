/* The times of files follow the virtual clock, unless the program gives others. */
#include "scheduler/core/clock.h"
#include "scheduler/intercept/files/files.h"
#include "scheduler/intercept/sync/time.h"

#include <sys/sysmacros.h>

static void show(uint64_t time, struct timespec *shown) {
    if (time != RB_FOREVER)
        *shown = rb_clock_reading(CLOCK_REALTIME, time);
}

static void show_extended(uint64_t time, struct statx_timestamp *shown) {
    struct timespec reading = {shown->tv_sec, shown->tv_nsec};
    show(time, &reading);
    *shown = (struct statx_timestamp){reading.tv_sec, .tv_nsec = (uint32_t)reading.tv_nsec};
}

void rb_show_file_times(struct rb_thread *self, long number, void *result) {
    struct stat *status = result;
    struct statx *extended = result;
    const struct rb_file *file = rb_find_file(
        number != SYS_statx
            ? status
            : &(struct stat){.st_dev = makedev(extended->stx_dev_major, extended->stx_dev_minor),
                             .st_ino = extended->stx_ino});
    if (!file || !rb_controls_world())
        return;
    if (self && file->changed_at != RB_FOREVER)
        rb_acquire(self, rb_object_at(RB_FILE_OBJECT((uint64_t)(file - rb_files))));
    if (number != SYS_statx) {
        show(file->accessed_at, &status->st_atim);
        show(file->changed_at, &status->st_mtim);
        show(file->changed_at, &status->st_ctim);
        return;
    }
    show_extended(file->accessed_at, &extended->stx_atime);
    show_extended(file->changed_at, &extended->stx_mtime);
    show_extended(file->changed_at, &extended->stx_ctime);
    if (extended->stx_mask & STATX_BTIME)
        show_extended(file->born_at, &extended->stx_btime);
}

bool rb_sets_times(long number) {
    return number == SYS_utimensat || number == SYS_futimesat || number == SYS_utimes ||
           number == SYS_utime;
}

void rb_note_given_times(struct rb_file *file, long number, long times) {
    uint64_t *const kept[] = {&file->accessed_at, &file->changed_at};
    for (size_t i = 0; i < RB_COUNT(kept); i++) {
        long mark = !times                    ? UTIME_NOW
                    : number == SYS_utimensat ? ((const struct timespec *)times)[i].tv_nsec
                                              : 0;
        if (mark != UTIME_OMIT)
            *kept[i] = mark == UTIME_NOW ? rb_time() : RB_FOREVER;
    }
}
