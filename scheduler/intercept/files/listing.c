#include "scheduler/base/lifetime.h"
#include "scheduler/intercept/files/view.h"

#include <stdlib.h>
#include <unistd.h>

static bool is_dots(const char *name) {
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

static void add_entries(struct rb_listing *listing, const char *path, bool with_dots) {
    _Alignas(struct dirent64) char records[2 * RB_PAGE];
    long fd = rb_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
    for (long got;
         fd >= 0 && (got = rb_syscall(SYS_getdents64, fd, records, sizeof records)) > 0;) {
        const char *kept = memcpy(rb_arena_allocate((size_t)got), records, (size_t)got);
        for (const char *at = kept; at < kept + got;
             at += ((const struct dirent64 *)at)->d_reclen) {
            if (!with_dots && is_dots(((const struct dirent64 *)at)->d_name))
                continue;
            listing->entries = rb_arena_grow(listing->entries, listing->count, sizeof(void *));
            listing->entries[listing->count++] = (const struct dirent64 *)at;
        }
    }
    rb_syscall(SYS_close, fd);
}

struct rb_listing rb_list_real_folder(const char *path) {
    struct rb_listing listing = {0};
    add_entries(&listing, path, false);
    return listing;
}

/* Of two with one name the copy's, which was read later, comes first. */
static int compare_entries(const void *left, const void *right) {
    const struct dirent64 *a = *(const struct dirent64 *const *)left,
                          *b = *(const struct dirent64 *const *)right;
    return strcmp(a->d_name, b->d_name) ?: (a < b) - (a > b);
}

static bool is_seen(const struct rb_place *folder, const char *name) {
    char path[RB_PATH_SIZE + NAME_MAX + 1];
    snprintf(path, sizeof path, "%s/%s", strcmp(folder->seen, "/") ? folder->seen : "", name);
    return !rb_is_hidden(path);
}

static struct rb_listing list(const struct rb_place *folder, bool with_dots) {
    struct rb_listing listing = {0};
    if (folder->layer == RB_REAL_TREE)
        add_entries(&listing, folder->seen, with_dots);
    size_t kept = 0;
    for (size_t i = 0; i < listing.count; i++)
        if (is_seen(folder, listing.entries[i]->d_name))
            listing.entries[kept++] = listing.entries[i];
    listing.count = kept;
    add_entries(&listing, folder->copy, with_dots);

    struct rb_thread *self = rb_hide();
    if (listing.count)
        qsort(listing.entries, listing.count, sizeof(void *), compare_entries);
    rb_show(self);
    kept = 0;
    for (size_t i = 0; i < listing.count; i++)
        if (!kept || strcmp(listing.entries[i]->d_name, listing.entries[kept - 1]->d_name) != 0)
            listing.entries[kept++] = listing.entries[i];
    listing.count = kept;
    return listing;
}

struct rb_listing rb_list_place(const struct rb_place *folder) {
    return list(folder, false);
}

/* By descriptor. A position is an index. */
static RB_TABLE struct reading {
    struct rb_listing listing;
    size_t position;
    ino_t inode; /* 0 if there is none */
} readings[RB_FIRST_PRIVATE_FD];

void rb_forget_listing(int fd) {
    if (fd < 0 && rb_copy_root())
        memset(readings, 0, sizeof readings);
    else if ((size_t)fd < RB_COUNT(readings) && readings[fd].inode)
        readings[fd] = (struct reading){0};
}

/* NULL unless the descriptor is being read in the view. */
static struct reading *reading_of(int fd) {
    struct stat status;
    bool is_read = (size_t)fd < RB_COUNT(readings) && readings[fd].inode &&
                   rb_syscall(SYS_fstat, fd, &status) == 0 && status.st_ino == readings[fd].inode;
    return is_read ? &readings[fd] : NULL;
}

static struct reading *begin_reading(int fd) {
    char path[RB_PATH_SIZE];
    struct rb_place folder;
    struct stat status;
    if ((size_t)fd >= RB_COUNT(readings) || rb_syscall(SYS_fstat, fd, &status) < 0 ||
        !S_ISDIR(status.st_mode) || rb_path_of(fd, path) < 0 ||
        rb_find_place(AT_FDCWD, path, false, &folder) < 0 || folder.layer == RB_ALWAYS_REAL)
        return NULL;
    readings[fd] = (struct reading){list(&folder, true), 0, status.st_ino};
    return &readings[fd];
}

long rb_read_listing(const struct rb_system_call *call) {
    struct reading *reading = reading_of((int)call->a[0]) ?: begin_reading((int)call->a[0]);
    if (!reading)
        return rb_pass_on(call);
    char *buffer = (char *)call->a[1];
    size_t used = 0;
    for (; reading->position < reading->listing.count; reading->position++) {
        const struct dirent64 *entry = reading->listing.entries[reading->position];
        if (used + entry->d_reclen > (unsigned)call->a[2])
            return used ? (long)used : -EINVAL;
        ((struct dirent64 *)memcpy(buffer + used, entry, entry->d_reclen))->d_off =
            (off64_t)reading->position + 1;
        used += entry->d_reclen;
    }
    return (long)used;
}

bool rb_seek_in_listing(const struct rb_system_call *call, long *result) {
    struct reading *reading = rb_copy_root() ? reading_of((int)call->a[0]) : NULL;
    if (!reading)
        return false;
    reading->position = (size_t)call->a[1] + ((int)call->a[2] == SEEK_CUR ? reading->position : 0);
    *result = (long)reading->position;
    if (reading->position == 0)
        rb_forget_listing((int)call->a[0]);
    return true;
}
