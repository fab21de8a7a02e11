/* Whoever reads a file is ordered after those who have written it. */
#include "scheduler/base/lifetime.h"
#include "scheduler/core/clock.h"
#include "scheduler/intercept/io/io.h"

RB_TABLE_TRAVELS struct rb_file rb_files[RB_MAX_FILES];
static RB_TRAVELS size_t file_count;

struct rb_file *rb_find_file(const struct stat *status) {
    for (size_t age = 1; age <= RB_MIN(file_count, RB_MAX_FILES); age++) {
        struct rb_file *file = &rb_files[(file_count - age) % RB_MAX_FILES];
        if (file->inode == status->st_ino && file->device == status->st_dev)
            return file;
    }
    return NULL;
}

struct rb_file *rb_note_file(const struct stat *status, bool is_new) {
    struct rb_file *file = is_new ? NULL : rb_find_file(status);
    if (file)
        return file;
    file = &rb_files[file_count++ % RB_MAX_FILES];
    uint64_t time = is_new ? rb_time() : RB_FOREVER;
    *file = (struct rb_file){status->st_dev, status->st_ino, .born_at = time, .accessed_at = time,
                             .changed_at = time};
    return file;
}

void rb_point_with(struct rb_thread *self, const struct rb_range *objects, size_t count) {
    self->next.ranges = objects;
    self->next.range_count = count;
    rb_point(self);
    self->next.range_count = 0;
}

void rb_file_step(struct rb_thread *self, int fd, unsigned use, rb_site site) {
    if (!self || !rb_controls_world())
        return;
    struct rb_end end = rb_end_of(fd);
    uintptr_t descriptor = RB_DESCRIPTOR_OBJECT(end.kind == RB_FILE ? end.number : RB_UNPAIRED);
    const struct rb_range also[] = {RB_ALSO(RB_DESCRIPTOR_TABLE, 1, false),
                                    RB_ALSO(descriptor, 1, (use & RB_MOVES_OFFSET) != 0)};
    rb_announce(self, RB_OP_OTHER, end.kind == RB_FILE ? RB_FILE_OBJECT(end.file) : descriptor,
                site);
    self->next.writes = use & RB_WRITES_FILE;
    rb_point_with(self, also, RB_COUNT(also));
    rb_use_descriptor(self, fd, site);
}

void rb_file_was_used(struct rb_thread *self, int fd, unsigned use) {
    struct rb_end end = rb_end_of(fd);
    if (end.kind != RB_FILE || end.traits & RB_IS_DEVICE)
        return;
    if (use & RB_WRITES_FILE)
        rb_files[end.file].changed_at = rb_time();
    if (!self || !rb_controls_world())
        return;
    (use & RB_WRITES_FILE ? rb_release : rb_acquire)(self, rb_object_at(RB_FILE_OBJECT(end.file)));
    if (use)
        rb_spin_changed(self);
}
