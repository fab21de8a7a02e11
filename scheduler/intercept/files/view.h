/* What a path means. Without --private, what it means to the kernel. With it, the program sees the
 * real tree with the worker's *copy* laid over it: whatever a schedule makes or changes lies in the
 * copy, under its whole path, and whatever it removes is only *hidden*. That takes no privilege and
 * no namespace. /proc, /sys and /dev, but for /dev/shm, are always real. */
#ifndef RB_INTERCEPT_FILES_VIEW_H
#define RB_INTERCEPT_FILES_VIEW_H

#include "scheduler/intercept/io/io.h"

#include <dirent.h>
#include <fcntl.h>

/* ---- view_path.c: where a path leads ---- */

void rb_view_init(void);

static inline bool rb_is_within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

static inline int rb_folder_argument(const struct rb_system_call *call,
                                     const struct rb_path_argument *rule) {
    return rule->folder ? (int)call->a[rule->folder - 1] : AT_FDCWD;
}

/* The path of an open file or of AT_FDCWD, as the program knows it. Returns a negated errno, or
 * else 1 if it lies in the copy and 0 if not. */
long rb_path_of(int fd, char path[RB_PATH_SIZE]);

/* Makes it absolute, and drops its dots, without looking at any link. */
void rb_absolute_path(int folder, const char *path, char absolute[RB_PATH_SIZE]);

struct rb_place {
    enum { RB_NOWHERE, RB_REAL_TREE, RB_COPY, RB_ALWAYS_REAL } layer;
    struct stat status;      /* unless it is nowhere, or always real */
    char seen[RB_PATH_SIZE]; /* absolute, with no link in it */
    char copy[RB_PATH_SIZE]; /* where it lies in the copy, or would */
};

/* Returns 0, also if only the last name is missing, or a negated errno. */
long rb_find_place(int folder, const char *path, bool follows, struct rb_place *place);
/* The same for an entry of a folder. */
long rb_find_entry(const struct rb_place *folder, const char *name, struct rb_place *place);

static inline const char *rb_real_path(const struct rb_place *place) {
    return place->layer == RB_COPY || place->layer == RB_NOWHERE ? place->copy : place->seen;
}

/* Whether the real tree is no longer seen at that path, nor below it. */
bool rb_is_hidden(const char *seen);
void rb_hide_path(const char *seen);

/* The copy's root, or NULL without --private. */
const char *rb_copy_root(void);
/* Whether a schedule may have changed the copy since the last call with false. */
bool rb_mark_copy(bool is_changed);

/* ---- view_call.c: calls in the view ---- */

/* Makes a call whose rule has paths. */
long rb_view_call(const struct rb_system_call *call);

/* As stat, or lstat; for a path, and for the first of a call's. */
long rb_view_status(const char *path, bool follows, struct stat *status);
long rb_view_status_of(const struct rb_system_call *call, struct stat *status);

/* The path at which the kernel finds what the program calls `path`. */
void rb_path_to_read(const char *path, char real[RB_PATH_SIZE]);

/* Before a call changes an open file. Returns false if that call must be left out. */
bool rb_view_may_change(int fd);
/* Before a call locks one, which other jobs would notice in the real tree. */
void rb_view_prepare_lock(int fd);

rb_handler rb_getcwd;

/* ---- listing.c: the entries of a folder, by name ---- */

struct rb_listing {
    const struct dirent64 **entries; /* in the arena */
    size_t count;
};

/* Neither has the two entries that are dots. */
struct rb_listing rb_list_real_folder(const char *path);
struct rb_listing rb_list_place(const struct rb_place *folder);

/* getdents64 in the view, and lseek on a descriptor that has been read so. */
rb_handler rb_read_listing;
bool rb_seek_in_listing(const struct rb_system_call *call, long *result);
/* -1 forgets all. */
void rb_forget_listing(int fd);

/* ---- rewind.c: every schedule starts from the copy as the snapshot left it ---- */

void rb_view_snapshot(void);
void rb_view_rewind(void);

/* Makes `to` hold what `from` does. If it exists, it keeps its inode. Returns a negated errno. */
long rb_copy_contents(const char *from, const char *to, mode_t mode);

#endif
