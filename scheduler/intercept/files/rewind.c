/* What the program has made before its snapshot may be open or mapped, so it must keep its inodes.
 * The snapshot therefore saves two trees: of links to those files, and of their contents. */
#include "scheduler/base/lifetime.h"
#include "scheduler/intercept/files/view.h"

#include <unistd.h>

enum mirroring { BY_LINKS, BY_CONTENTS };

static bool has_files;
static RB_TABLE char working_folder[RB_PATH_SIZE]; /* if it lies in the copy */

/* Open files that have no name. */
static RB_TABLE int unnamed[64];
static size_t unnamed_count;

long rb_copy_contents(const char *from, const char *to, mode_t mode) {
    long source = rb_syscall(SYS_openat, AT_FDCWD, from, O_RDONLY);
    if (source < 0)
        return source;
    rb_syscall(SYS_chmod, to, S_IRUSR | S_IWUSR);
    long target =
             rb_syscall(SYS_openat, AT_FDCWD, to, O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR),
         count = target;
    while (count >= 0 && (count = rb_syscall(SYS_sendfile, target, source, NULL, INT32_MAX)) > 0)
        continue;
    rb_syscall(SYS_fchmod, target, mode);
    rb_syscall(SYS_close, source);
    rb_syscall(SYS_close, target);
    return count;
}

static void check(long result, const char *path) {
    if (result < 0 && result != -EEXIST)
        rb_refuse("cannot keep the private files at %s: %s; set TMPDIR to a folder with room", path,
                  strerrordesc_np((int)-result));
}

static const char *joined(const char *folder, const char *name, char path[RB_PATH_SIZE]) {
    if (snprintf(path, RB_PATH_SIZE, "%s/%s", folder, name) >= RB_PATH_SIZE)
        check(-ENAMETOOLONG, folder);
    return path;
}

static void mirror(const char *from, const char *to, enum mirroring how) {
    struct stat status;
    rb_syscall(SYS_lstat, from, &status);
    if (!S_ISDIR(status.st_mode)) {
        if (how == BY_LINKS)
            check(rb_syscall(SYS_link, from, to), to);
        else if (S_ISREG(status.st_mode))
            check(rb_copy_contents(from, to, status.st_mode), to);
        return;
    }
    check(rb_syscall(SYS_mkdir, to, status.st_mode | S_IRWXU), to);
    struct rb_listing listing = rb_list_real_folder(from);
    for (size_t i = 0; i < listing.count; i++) {
        char source[RB_PATH_SIZE], target[RB_PATH_SIZE];
        const char *name = listing.entries[i]->d_name;
        mirror(joined(from, name, source), joined(to, name, target), how);
    }
}

/* A real folder's stand-in is left in place, since the next schedule will most likely need it. */
static void empty(const char *folder) {
    rb_syscall(SYS_chmod, folder, S_IRWXU);
    struct rb_listing listing = rb_list_real_folder(folder);
    for (size_t i = 0; i < listing.count; i++) {
        char path[RB_PATH_SIZE];
        struct stat real;
        if (rb_syscall(SYS_unlink, joined(folder, listing.entries[i]->d_name, path)) != -EISDIR)
            continue;
        empty(path);
        const char *seen = path + strlen(rb_copy_root());
        if (rb_is_hidden(seen) || rb_syscall(SYS_lstat, seen, &real) < 0 || !S_ISDIR(real.st_mode))
            check(rb_syscall(SYS_rmdir, path), path);
    }
}

static void transfer_unnamed(bool saves) {
    for (size_t i = 0; i < unnamed_count; i++) {
        char open[32], saved[RB_PATH_SIZE];
        snprintf(open, sizeof open, "/proc/self/fd/%d", unnamed[i]);
        snprintf(saved, sizeof saved, "%s/unnamed-%zu", rb_config.folder, i);
        check(rb_copy_contents(saves ? open : saved, saves ? saved : open, S_IRUSR | S_IWUSR),
              saved);
    }
}

void rb_view_snapshot(void) {
    if (!rb_copy_root())
        return;
    rb_forget_listing(-1);
    for (int fd = 0; fd < rb_ends.count && unnamed_count < RB_COUNT(unnamed); fd++) {
        struct stat status;
        if (rb_ends.of[fd].kind == RB_FILE && rb_syscall(SYS_fstat, fd, &status) == 0 &&
            S_ISREG(status.st_mode) && status.st_nlink == 0)
            unnamed[unnamed_count++] = fd;
    }
    transfer_unnamed(true);
    char path[RB_PATH_SIZE];
    if (rb_path_of(AT_FDCWD, path) > 0)
        joined(rb_copy_root(), path, working_folder);
    has_files = rb_mark_copy(false);
    if (has_files) {
        mirror(rb_copy_root(), joined(rb_config.folder, "links", path), BY_LINKS);
        mirror(rb_copy_root(), joined(rb_config.folder, "contents", path), BY_CONTENTS);
    }
}

void rb_view_rewind(void) {
    if (!rb_copy_root())
        return;
    transfer_unnamed(false);
    if (rb_mark_copy(false) || has_files)
        empty(rb_copy_root());
    char path[RB_PATH_SIZE];
    if (has_files) {
        mirror(joined(rb_config.folder, "links", path), rb_copy_root(), BY_LINKS);
        mirror(joined(rb_config.folder, "contents", path), rb_copy_root(), BY_CONTENTS);
    }
    if (*working_folder)
        rb_syscall(SYS_chdir, working_folder);
}
