#include "scheduler/base/lifetime.h"
#include "scheduler/intercept/files/view.h"

#include <stdlib.h>

enum { MAX_HIDDEN = 1 << 16, MAX_LINKS = 40 };

static struct shared {
    bool is_changed;
    uint64_t hidden[MAX_HIDDEN]; /* hashes of paths */
} * shared;
static RB_TRAVELS size_t hidden_count;

static RB_TABLE char root[RB_FOLDER_SIZE + sizeof "/copy"];

void rb_view_init(void) {
    shared = rb_reserve_shared(sizeof *shared);
    if (!rb_config.is_private)
        return;
    snprintf(root, sizeof root, "%s/copy", rb_config.folder);
    rb_syscall(SYS_mkdir, root, S_IRWXU);
}

const char *rb_copy_root(void) {
    return *root ? root : NULL;
}

bool rb_mark_copy(bool is_changed) {
    bool was_changed = shared->is_changed;
    shared->is_changed = is_changed;
    return was_changed;
}

bool rb_is_hidden(const char *seen) {
    for (const char *end = seen; hidden_count && *end;) {
        end = strchrnul(end + 1, '/');
        uint64_t hash = rb_hash_bytes(0, seen, (size_t)(end - seen));
        for (size_t i = 0; i < hidden_count; i++)
            if (shared->hidden[i] == hash)
                return true;
    }
    return false;
}

void rb_hide_path(const char *seen) {
    if (rb_is_hidden(seen) || rb_syscall(SYS_lstat, seen, &(struct stat){0}) < 0)
        return;
    if (hidden_count == MAX_HIDDEN)
        rb_refuse("a schedule removes more than the limit of %d files that were there before it",
                  MAX_HIDDEN);
    shared->hidden[hidden_count++] = rb_hash_bytes(0, seen, strlen(seen));
}

/* A rewind deletes the copy's folders, and makes them again. */
long rb_path_of(int fd, char path[RB_PATH_SIZE]) {
    static const char deleted[] = " (deleted)";
    char link[32] = "/proc/self/cwd";
    if (fd != AT_FDCWD)
        snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    long length = fd == AT_FDCWD ? rb_syscall(SYS_getcwd, path, RB_PATH_SIZE) - 1 : -1;
    if (length < 0)
        length = rb_syscall(SYS_readlink, link, path, RB_PATH_SIZE - 1);
    path[RB_MAX(length, 0)] = '\0';
    if (length < 0 || *path != '/')
        return length < 0 ? -EBADF : -ENOTDIR;
    if (!*root || !rb_is_within(path, root))
        return 0;
    size_t end = (size_t)length - strlen(deleted);
    if (strcmp(path + end, deleted) == 0)
        path[end] = '\0';
    memmove(path, path + strlen(root), strlen(path) - strlen(root) + 1);
    if (!*path)
        memcpy(path, "/", sizeof "/");
    return 1;
}

/* Here the root is the empty path. Returns false if there is no room. */
static bool step(char path[RB_PATH_SIZE], const char *name, size_t length) {
    size_t end = strlen(path);
    if (length == 2 && name[0] == '.' && name[1] == '.') {
        *(strrchr(path, '/') ?: path) = '\0';
    } else if (length > 1 || (length == 1 && *name != '.')) {
        if (end + length + 2 > RB_PATH_SIZE - sizeof root)
            return false;
        path[end] = '/';
        *(char *)mempcpy(path + end + 1, name, length) = '\0';
    }
    return true;
}

static long start_of(int folder, const char *path, char start[RB_PATH_SIZE]) {
    *start = '\0';
    long result = *path == '/' ? 0 : rb_path_of(folder, start);
    if (result < 0 || strcmp(start, "/") == 0)
        *start = '\0';
    return result;
}

void rb_absolute_path(int folder, const char *path, char absolute[RB_PATH_SIZE]) {
    start_of(folder, path, absolute);
    for (const char *end; *path; path = end + (*end == '/'))
        step(absolute, path, (size_t)((end = strchrnul(path, '/')) - path));
}

static bool is_always_real(const char *path) {
    return rb_is_within(path, "/proc") || rb_is_within(path, "/sys") ||
           (*root && rb_is_within(path, rb_config.folder)) ||
           (rb_is_within(path, "/dev") && path[strlen("/dev")] && !rb_is_within(path, "/dev/shm"));
}

/* A folder that is in both keeps its real identity and attributes. */
static void locate(struct rb_place *place) {
    stpcpy(stpcpy(place->copy, root), place->seen);
    if (!*place->seen)
        memcpy(place->seen, "/", sizeof "/");
    struct stat real;
    if (is_always_real(place->seen)) {
        place->layer = RB_ALWAYS_REAL;
        return;
    }
    place->layer = rb_syscall(SYS_lstat, place->copy, &place->status) == 0 ? RB_COPY : RB_NOWHERE;
    if ((place->layer == RB_NOWHERE || S_ISDIR(place->status.st_mode)) &&
        !rb_is_hidden(place->seen) && rb_syscall(SYS_lstat, place->seen, &real) == 0) {
        place->layer = RB_REAL_TREE;
        place->status = real;
    }
}

static bool enter(struct rb_place *place, const char *name, size_t length) {
    if (strcmp(place->seen, "/") == 0)
        *place->seen = '\0';
    bool fits = step(place->seen, name, length);
    locate(place);
    return fits;
}

long rb_find_entry(const struct rb_place *folder, const char *name, struct rb_place *place) {
    memcpy(place->seen, folder->seen, strlen(folder->seen) + 1);
    return enter(place, name, strlen(name)) ? 0 : -ENAMETOOLONG;
}

/* Puts the link's target before the rest of the path, and goes back to where that starts. */
static long follow_link(struct rb_place *place, char path[RB_PATH_SIZE], const char *rest) {
    char target[RB_PATH_SIZE];
    long length = rb_syscall(SYS_readlink, rb_real_path(place), target, sizeof target);
    if (length < 0 || (size_t)length + strlen(rest) >= RB_PATH_SIZE)
        return length < 0 ? length : -ENAMETOOLONG;
    memmove(path + length, rest, strlen(rest) + 1);
    memcpy(path, target, (size_t)length);
    *(*target == '/' ? place->seen : strrchr(place->seen, '/')) = '\0';
    return 0;
}

/* The descriptor that `path` begins by naming, or AT_FDCWD, and what follows in `rest`. Else -1. */
static int named_descriptor(char *path, char **rest) {
    static const char *const tables[] = {"/proc/self/fd/", "/proc/thread-self/fd/", "/dev/fd/"};
    static const char working_folder[] = "/proc/self/cwd";
    for (size_t i = 0; i < RB_COUNT(tables); i++)
        if (strncmp(path, tables[i], strlen(tables[i])) == 0 && path[strlen(tables[i])])
            return (int)strtol(path + strlen(tables[i]), rest, 10);
    if (!rb_is_within(path, working_folder))
        return -1;
    *rest = path + strlen(working_folder);
    return AT_FDCWD;
}

/* The kernel would follow such a link past the view, to a real file that is open for reading. */
static void leave_proc(char path[RB_PATH_SIZE], bool follows) {
    char *rest, target[RB_PATH_SIZE];
    int fd = named_descriptor(path, &rest);
    if (fd == -1 || (*rest ? *rest != '/' : !follows) ||
        (fd != AT_FDCWD && (rb_syscall(SYS_fcntl, fd, F_GETFL) & O_ACCMODE) != O_RDONLY))
        return;
    long layer = rb_path_of(fd, target);
    if ((layer == 0 ? rb_syscall(SYS_access, target, F_OK) == 0 : layer > 0 && *rest) &&
        strlen(target) + strlen(rest) < RB_PATH_SIZE) {
        memmove(path + strlen(target), rest, strlen(rest) + 1);
        mempcpy(path, target, strlen(target));
    }
}

long rb_find_place(int folder, const char *path, bool follows, struct rb_place *place) {
    char left[RB_PATH_SIZE];
    if (!*path || strlen(path) >= sizeof left)
        return *path ? -ENAMETOOLONG : -ENOENT;
    if (*root && rb_is_within(path, root))
        path = path[strlen(root)] ? path + strlen(root) : "/";
    leave_proc(memcpy(left, path, strlen(path) + 1), follows);
    long error = start_of(folder, left, place->seen);
    const char *name = left;
    for (int links = 0; error >= 0;) {
        name += strspn(name, "/");
        const char *rest = strchrnul(name, '/');
        bool is_last = !rest[strspn(rest, "/")];
        if (rest - name > NAME_MAX || !enter(place, name, (size_t)(rest - name)))
            return -ENAMETOOLONG;
        name = rest;
        if (place->layer == RB_ALWAYS_REAL) {
            snprintf(place->seen + strlen(place->seen), RB_PATH_SIZE - strlen(place->seen), "%s",
                     rest);
            return 0;
        }
        if (place->layer == RB_NOWHERE)
            return is_last ? 0 : -ENOENT;
        if (S_ISLNK(place->status.st_mode) && (follows || *rest)) {
            error = ++links > MAX_LINKS ? -ELOOP : follow_link(place, left, rest);
            name = left;
        } else if (*rest && !S_ISDIR(place->status.st_mode)) {
            return -ENOTDIR;
        } else if (is_last) {
            return 0;
        }
    }
    return error;
}
