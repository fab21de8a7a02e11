/* Whoever finds a path is ordered after those who have changed it or a folder above it, and whoever
 * lists a folder after those who have changed its entries. */
#include "scheduler/intercept/files/files.h"

static struct rb_object *order_of(enum rb_side_record record, const char *path, const char *end) {
    return rb_side_object(record, rb_hash_bytes(0, path, (size_t)(end - path)) >> 8);
}

void rb_acquire_path(struct rb_thread *self, const char *path) {
    for (const char *end = path; *end;)
        rb_acquire(self, order_of(RB_SIDE_PATH, path, end = strchrnul(end + 1, '/')));
}

void rb_release_path(struct rb_thread *self, const char *path) {
    rb_release(self, order_of(RB_SIDE_PATH, path, strchr(path, '\0')));
    rb_release(self, order_of(RB_SIDE_ENTRIES, path, strrchr(path, '/') ?: path));
}

void rb_acquire_entries(struct rb_thread *self, const char *folder) {
    rb_acquire(self, order_of(RB_SIDE_ENTRIES, folder, strchr(folder, '\0')));
}
