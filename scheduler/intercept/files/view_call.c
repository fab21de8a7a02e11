#include "scheduler/intercept/files/view.h"

#include <stdio.h>
#include <unistd.h>

/* ---- Bringing things into the copy ---- */

/* Makes the copy's folders above the place. */
static void make_way(const struct rb_place *place) {
    char path[RB_PATH_SIZE];
    memcpy(path, place->copy, strlen(place->copy) + 1);
    rb_mark_copy(true);
    char *last = strrchr(path, '/');
    *last = '\0';
    if (rb_syscall(SYS_access, path, F_OK) == 0)
        return;
    *last = '/';
    for (char *slash = path + strlen(rb_copy_root()); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        rb_syscall(SYS_mkdir, path, S_IRWXU);
        *slash = '/';
    }
}

/* Whether the program may add or remove that entry. The copy's folders answer for themselves. */
static long check_folder_of(const struct rb_place *place) {
    char folder[RB_PATH_SIZE];
    memcpy(folder, place->seen, strlen(place->seen) + 1);
    strrchr(folder, '/')[1] = '\0';
    long error = rb_is_hidden(folder) ? 0 : rb_syscall(SYS_access, folder, W_OK);
    return error == -ENOENT ? 0 : error;
}

/* Descriptors that are open already must see the changes too. */
static void move_descriptors(const struct rb_place *place, const struct stat *copied) {
    struct rb_file *file = rb_find_file(&place->status);
    for (int fd = 0; file && fd < rb_ends.count; fd++) {
        if (rb_ends.of[fd].kind != RB_FILE || &rb_files[rb_ends.of[fd].file] != file)
            continue;
        long fresh = rb_syscall(SYS_openat, AT_FDCWD, place->copy, O_RDONLY);
        rb_syscall(SYS_lseek, fresh, rb_syscall(SYS_lseek, fd, 0, SEEK_CUR), SEEK_SET);
        if (fresh >= 0)
            rb_replace_object(fd, fresh);
    }
    if (file) {
        file->device = copied->st_dev;
        file->inode = copied->st_ino;
    }
}

static long copy_one(const struct rb_place *place) {
    mode_t mode = place->status.st_mode;
    char target[RB_PATH_SIZE] = "";
    if (S_ISREG(mode))
        return rb_copy_contents(place->seen, place->copy, mode);
    if (S_ISDIR(mode))
        return rb_syscall(SYS_mkdir, place->copy, mode | S_IRWXU);
    if (!S_ISLNK(mode))
        return rb_syscall(SYS_mknod, place->copy, mode, place->status.st_rdev);
    rb_syscall(SYS_readlink, place->seen, target, sizeof target - 1);
    return rb_syscall(SYS_symlink, target, place->copy);
}

/* Moves what lies in the real tree to the copy: a folder with all that is in it. */
static long copy_up(struct rb_place *place) {
    if (place->layer != RB_REAL_TREE)
        return 0;
    make_way(place);
    bool is_folder = S_ISDIR(place->status.st_mode);
    long error = copy_one(place);
    error = is_folder && error == -EEXIST ? 0 : error;
    struct rb_listing listing = is_folder ? rb_list_place(place) : (struct rb_listing){0};
    for (size_t i = 0; i < listing.count && !error; i++) {
        struct rb_place entry;
        error = rb_find_entry(place, listing.entries[i]->d_name, &entry) ?: copy_up(&entry);
    }
    if (error)
        return error;
    if (is_folder)
        rb_hide_path(place->seen);
    struct stat copied;
    rb_syscall(SYS_utimensat, AT_FDCWD, place->copy, &place->status.st_atim, AT_SYMLINK_NOFOLLOW);
    if (S_ISREG(place->status.st_mode) && rb_syscall(SYS_lstat, place->copy, &copied) == 0)
        move_descriptors(place, &copied);
    place->layer = RB_COPY;
    return 0;
}

/* ---- Calls ---- */

/* What a call comes to before it is made: an error, or one of these. */
enum { GO_AHEAD = 0, DONE = 1 };

static bool is_real_folder(const struct rb_place *place) {
    return place->layer == RB_REAL_TREE && S_ISDIR(place->status.st_mode);
}

/* Where the kernel must take a real folder for the schedule's own, the copy's stands in for it. */
static long use_stand_in(struct rb_place *folder) {
    make_way(folder);
    long error = copy_one(folder);
    folder->layer = RB_COPY;
    return error == -EEXIST ? 0 : error;
}

static long prepare_creation(const struct rb_place *place) {
    if (place->layer != RB_NOWHERE)
        return -EEXIST;
    make_way(place);
    return check_folder_of(place);
}

static long prepare_opening(struct rb_place *place, int flags) {
    if (place->layer == RB_NOWHERE)
        return flags & O_CREAT ? prepare_creation(place) : -ENOENT;
    if ((flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL))
        return -EEXIST;
    if ((flags & O_ACCMODE) == O_RDONLY && !(flags & O_TRUNC))
        return GO_AHEAD;
    rb_mark_copy(true);
    if (place->layer != RB_REAL_TREE || !S_ISREG(place->status.st_mode))
        return GO_AHEAD;
    return rb_syscall(SYS_access, place->seen, W_OK) ?: copy_up(place);
}

static long check_emptiness(const struct rb_place *place) {
    return S_ISDIR(place->status.st_mode) && rb_list_place(place).count ? -ENOTEMPTY : 0;
}

static long remove_place(const struct rb_place *place, bool wants_folder) {
    if (place->layer != RB_REAL_TREE)
        return GO_AHEAD;
    if (S_ISDIR(place->status.st_mode) != wants_folder)
        return wants_folder ? -ENOTDIR : -EISDIR;
    long error = check_folder_of(place) ?: check_emptiness(place);
    if (error)
        return error;
    rb_syscall(SYS_rmdir, place->copy);
    rb_hide_path(place->seen);
    return DONE;
}

/* It keeps its attributes. */
static long change_real_folder(long number) {
    return number == SYS_truncate                       ? -EISDIR
           : number == SYS_link || number == SYS_linkat ? -EPERM
                                                        : DONE;
}

static long prepare(const struct rb_system_call *call, const struct rb_path_argument *rule,
                    struct rb_place *place) {
    int flags = rule->flags ? (int)call->a[rule->flags - 1] : 0;
    enum rb_path_use use = rule->use & ~RB_OF_LINK;
    const char *path = (const char *)call->a[rule->path - 1];
    if (use == RB_OPENS_PATH)
        return flags & O_CREAT && path[strlen(path) - 1] == '/' ? -EISDIR
                                                                : prepare_opening(place, flags);
    if (use == RB_CREATES)
        return prepare_creation(place);
    if (place->layer == RB_NOWHERE)
        return use == RB_REPLACES ? prepare_creation(place) : -ENOENT;
    if (call->number == SYS_inotify_add_watch)
        return is_real_folder(place) ? use_stand_in(place) : copy_up(place);
    if (use == RB_LOOKS_UP)
        return GO_AHEAD;
    rb_mark_copy(true);
    if (use == RB_REMOVES)
        return remove_place(place, call->number == SYS_rmdir || flags & AT_REMOVEDIR);
    if (use == RB_CHANGES)
        return is_real_folder(place) ? change_real_folder(call->number) : copy_up(place);
    bool overwrites = use == RB_REPLACES && !(call->number == SYS_renameat2 && call->a[4]);
    long error = check_folder_of(place);
    if (!error && overwrites && is_real_folder(place))
        error = check_emptiness(place);
    return error ?: copy_up(place);
}

static bool follows_links(const struct rb_system_call *call, const struct rb_path_argument *rule) {
    int flags = rule->flags ? (int)call->a[rule->flags - 1] : 0;
    if (rule->use == RB_OPENS_PATH)
        return !(flags & O_NOFOLLOW) && (flags & (O_CREAT | O_EXCL)) != (O_CREAT | O_EXCL);
    if (rule->use & RB_OF_LINK)
        return flags & AT_SYMLINK_FOLLOW;
    return rule->use <= RB_CHANGES && !(flags & AT_SYMLINK_NOFOLLOW);
}

/* The kernel's links under /proc lead into the copy. */
static long without_root(char *target, long length) {
    long root_length = (long)strlen(rb_copy_root());
    if (length <= root_length || strncmp(target, rb_copy_root(), (size_t)root_length) != 0)
        return length;
    memmove(target, target + root_length, (size_t)(length - root_length));
    return length - root_length;
}

long rb_view_call(const struct rb_system_call *call) {
    if (!rb_copy_root())
        return rb_pass_on(call);
    struct rb_system_call real = *call;
    struct rb_place places[2];
    size_t count = call->paths[1].use ? 2 : 1;
    for (size_t i = 0; i < count; i++) {
        const struct rb_path_argument *rule = &call->paths[i];
        long outcome =
            rb_find_place(rb_folder_argument(call, rule), (const char *)call->a[rule->path - 1],
                          follows_links(call, rule), &places[i]);
        if (outcome == 0 && places[i].layer != RB_ALWAYS_REAL)
            outcome = prepare(call, rule, &places[i]);
        if (outcome != GO_AHEAD)
            return outcome == DONE ? 0 : outcome;
        real.a[rule->path - 1] = (long)rb_real_path(&places[i]);
    }
    long result = rb_pass_on(&real);
    for (size_t i = 0; result == 0 && i < count; i++)
        if (call->paths[i].use >= RB_REMOVES && call->paths[i].use <= RB_REPLACES &&
            places[i].layer == RB_COPY)
            rb_hide_path(places[i].seen);
    bool reads_link = call->number == SYS_readlink || call->number == SYS_readlinkat;
    return reads_link ? without_root((char *)call->a[call->paths->path], result) : result;
}

static long status_at(int folder, const char *path, bool follows, struct stat *status) {
    static const struct rb_path_argument rule[2] = {
        {RB_LOOKS_UP, .path = 2, .folder = 1, .flags = 4}};
    return rb_view_call(&(struct rb_system_call){
        SYS_newfstatat,
        {folder, (long)path, (long)status, follows ? 0 : AT_SYMLINK_NOFOLLOW},
        .paths = rule});
}

long rb_view_status(const char *path, bool follows, struct stat *status) {
    return status_at(AT_FDCWD, path, follows, status);
}

long rb_view_status_of(const struct rb_system_call *call, struct stat *status) {
    return status_at(rb_folder_argument(call, call->paths),
                     (const char *)call->a[call->paths->path - 1], true, status);
}

void rb_path_to_read(const char *path, char real[RB_PATH_SIZE]) {
    struct rb_place place;
    bool is_moved = rb_copy_root() && rb_find_place(AT_FDCWD, path, true, &place) == 0;
    snprintf(real, RB_PATH_SIZE, "%s", is_moved ? rb_real_path(&place) : path);
}

/* Whether the descriptor reads something outside the copy that the view covers. */
static bool find_real_place(int fd, struct rb_place *place) {
    char path[RB_PATH_SIZE];
    return (rb_syscall(SYS_fcntl, fd, F_GETFL) & O_ACCMODE) == O_RDONLY &&
           rb_path_of(fd, path) == 0 && rb_find_place(AT_FDCWD, path, false, place) == 0 &&
           place->layer != RB_ALWAYS_REAL;
}

bool rb_view_may_change(int fd) {
    struct rb_place place;
    if (!rb_copy_root())
        return true;
    rb_mark_copy(true);
    return !find_real_place(fd, &place) ||
           (place.layer == RB_REAL_TREE && S_ISREG(place.status.st_mode) &&
            rb_end_of(fd).kind == RB_FILE && copy_up(&place) == 0);
}

void rb_view_prepare_lock(int fd) {
    struct rb_place place;
    if (!rb_copy_root() || !find_real_place(fd, &place))
        return;
    if (!is_real_folder(&place))
        copy_up(&place);
    else if (use_stand_in(&place) == 0)
        rb_replace_object(fd, rb_syscall(SYS_openat, AT_FDCWD, place.copy, O_RDONLY));
}

long rb_getcwd(const struct rb_system_call *call) {
    char path[RB_PATH_SIZE];
    if (!rb_copy_root() || rb_path_of(AT_FDCWD, path) <= 0)
        return rb_pass_on(call);
    size_t size = strlen(path) + 1;
    if (size > (size_t)call->a[1])
        return -ERANGE;
    memcpy((void *)call->a[0], path, size);
    return (long)size;
}
