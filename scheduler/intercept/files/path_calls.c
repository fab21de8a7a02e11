#include "scheduler/base/lifetime.h"
#include "scheduler/core/clock.h"
#include "scheduler/intercept/files/files.h"
#include "scheduler/intercept/files/view.h"
#include "scheduler/intercept/process/identity.h"
#include "scheduler/intercept/sync/sync.h"
#include "scheduler/report/observe.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Paths are numbered as they are met, since a temporary one's name is random. */
static RB_TABLE struct known_path {
    uint64_t hash;
    bool is_temporary; /* the C library has made up its name */
} known_paths[1024];
static size_t known_count;

static struct known_path *find_path(uint64_t hash) {
    for (size_t i = RB_MIN(known_count, RB_COUNT(known_paths)); i-- > 0;)
        if (known_paths[i].hash == hash)
            return &known_paths[i];
    return NULL;
}

static struct known_path *note_path(const char *path) {
    uint64_t hash = rb_hash_bytes(0, path, strlen(path));
    struct known_path *known = find_path(hash);
    if (!known)
        *(known = &known_paths[known_count++ % RB_COUNT(known_paths)]) =
            (struct known_path){.hash = hash};
    return known;
}

static uintptr_t object_of(const char *path) {
    return RB_PATH_OBJECT((uint64_t)(note_path(path) - known_paths) + 1);
}

static bool is_temporary(const char *path) {
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        const struct known_path *known = find_path(rb_hash_bytes(0, path, (size_t)(end - path)));
        if (known && known->is_temporary)
            return true;
    }
    return false;
}

/* ---- The paths under /proc that have the program's ids in them ---- */

/* Skips `prefix` and an id of ours, and returns that. 0 if the path does not begin so. */
static pid_t skip_id(const char **path, const char *prefix) {
    size_t length = strlen(prefix);
    if (strncmp(*path, prefix, length) != 0)
        return 0;
    char *end;
    long id = strtol(*path + length, &end, 10);
    if (id < RB_FIRST_THREAD_ID || id > INT32_MAX || rb_real_id((pid_t)id) == id)
        return 0;
    *path = end;
    return (pid_t)id;
}

static const char *with_real_ids(const char *path, char room[RB_PATH_SIZE]) {
    const char *rest = path;
    pid_t process = rb_process.after_snapshot ? skip_id(&rest, "/proc/") : 0;
    if (rb_process.after_snapshot && skip_id(&rest, process ? "/task/" : "/proc/self/task/"))
        snprintf(room, RB_PATH_SIZE, "/proc/thread-self%s", rest);
    else if (process)
        snprintf(room, RB_PATH_SIZE, "/proc/%d%s", rb_real_id(process), rest);
    return rest == path ? path : room;
}

/* ---- The event ---- */

struct path {
    char name[RB_PATH_SIZE]; /* absolute, and tidy */
    enum rb_path_use use;
    int flags;
    bool changes;
    uintptr_t object;
    char target[RB_PATH_SIZE]; /* where it leads, if that is through a link; or else empty */
};

static long argument(const struct rb_system_call *call, unsigned position) {
    return position ? call->a[position - 1] : 0;
}

static void describe(const struct rb_system_call *call, const struct rb_path_argument *rule,
                     struct path *path) {
    rb_absolute_path(rb_folder_argument(call, rule), (const char *)argument(call, rule->path),
                     path->name);
    path->use = rule->use & ~RB_OF_LINK;
    path->flags = (int)argument(call, rule->flags);
    path->changes = path->use == RB_OPENS_PATH ? (path->flags & (O_CREAT | O_TRUNC)) != 0
                                               : path->use != RB_LOOKS_UP;
}

/* A path through a link has other names, so its event conflicts with those of all paths. */
static bool finds_link(struct path *path) {
    struct rb_place place;
    bool has_link = rb_find_place(AT_FDCWD, path->name, true, &place) == 0 &&
                    strcmp(place.seen, path->name) != 0;
    snprintf(path->target, sizeof path->target, "%s", has_link ? place.seen : "");
    return has_link;
}

/* Libraries read the system's own files as each machine's set-up demands, and no test changes
 * those. */
static bool is_event(const struct rb_system_call *call, const struct path *path) {
    static const char *const systems[] = {"/etc",  "/usr", "/lib", "/lib64",
                                          "/proc", "/sys", "/run", "/var/run"};
    bool only_reads =
        !path->changes && (path->use != RB_OPENS_PATH || (path->flags & O_ACCMODE) == O_RDONLY);
    for (size_t i = 0;
         only_reads && rb_is_prebuilt(rb_site_at(call->caller)) && i < RB_COUNT(systems); i++)
        if (rb_is_within(path->name, systems[i]))
            return false;
    return true;
}

static bool shapes_tree(const struct rb_system_call *call) {
    long number = call->number;
    return call->paths->use == RB_MOVES || number == SYS_mkdir || number == SYS_mkdirat ||
           number == SYS_rmdir || number == SYS_symlink || number == SYS_symlinkat ||
           number == SYS_chdir || (number == SYS_unlinkat && call->a[2] & AT_REMOVEDIR);
}

static void name_object(uintptr_t object, const char *path) {
    size_t length = strlen(path);
    rb_observe_name(object, 1, path + length - RB_MIN(length, RB_NAME_SIZE - 1));
}

/* Which file a path leads to is not known until the event runs, so one that looks at a file, or
 * empties it, conflicts with the contents of all. */
static void await_turn(struct rb_thread *self, const struct path *paths, size_t count, bool shapes,
                       rb_site site) {
    const struct path *last = &paths[count - 1];
    bool opens = paths->use == RB_OPENS_PATH;
    const struct rb_range also[] = {
        RB_ALSO(RB_TREE_OBJECT, 1, shapes), RB_ALSO(last->object, 1, last->changes),
        RB_ALSO(RB_FILE_OBJECT(0), RB_MAX_FILES,
                paths->use == RB_CHANGES || (opens && paths->flags & O_TRUNC)),
        RB_ALSO(RB_DESCRIPTOR_TABLE, 1, true)};
    name_object(paths->object, paths->name);
    rb_announce(self, RB_OP_OTHER, paths->object, site);
    self->next.writes = paths->changes;
    rb_point_with(self, also, RB_COUNT(also) - !opens);
}

static void note_outcome(struct rb_thread *self, const struct path *path, long result) {
    rb_acquire_path(self, path->name);
    rb_acquire_path(self, path->target);
    if (result < 0) {
        rb_event_failed(self);
    } else if (path->changes) {
        rb_release_path(self, path->name);
        if (*path->target)
            rb_release_path(self, path->target);
        rb_spin_changed(self);
    }
}

static void note_sharing(const struct rb_system_call *call, const struct path *path) {
    bool writes =
        path->changes || (path->use == RB_OPENS_PATH && (path->flags & O_ACCMODE) != O_RDONLY);
    bool is_device = rb_is_within(path->name, "/dev") && !rb_is_within(path->name, "/dev/shm");
    const struct rb_module *module = rb_module_holding(call->caller);
    if (module && module->is_c_library &&
        (path->use == RB_CREATES || (path->use == RB_OPENS_PATH && path->flags & O_EXCL)) &&
        (call->number == SYS_mkdir ||
         argument(call, call->paths->flags + 1U) == (S_IRUSR | S_IWUSR)))
        note_path(path->name)->is_temporary = true;
    if (writes && !is_device && !rb_is_within(path->name, "/proc") && !is_temporary(path->name) &&
        !(path->use == RB_OPENS_PATH && (path->flags & O_TMPFILE) == O_TMPFILE))
        rb_note_shared_file(path->name);
}

/* ---- The work ---- */

static void note_times(const struct rb_system_call *call, const struct path *path) {
    struct stat status;
    bool sets_times = rb_sets_times(call->number);
    bool is_new = path->use == RB_CREATES && call->number != SYS_link && call->number != SYS_linkat;
    if (!(is_new || sets_times || call->number == SYS_truncate) ||
        rb_view_status(path->name, !is_new && !(path->flags & AT_SYMLINK_NOFOLLOW), &status) < 0)
        return;
    struct rb_file *file = rb_note_file(&status, is_new);
    if (sets_times)
        rb_note_given_times(file, call->number, argument(call, call->paths->path + 1U));
    else
        file->changed_at = rb_time();
}

/* The buffer that a call fills, which is the argument after its path but for statx. */
static void note_output(const struct rb_system_call *call, long result) {
    long number = call->number;
    void *output = (void *)argument(call, number == SYS_statx ? 5 : call->paths->path + 1U);
    bool is_status = number == SYS_stat || number == SYS_lstat || number == SYS_newfstatat;
    if (is_status || number == SYS_statx)
        rb_show_file_times(call->self, number, output);
    size_t size = is_status                                            ? sizeof(struct stat)
                  : number == SYS_statx                                ? sizeof(struct statx)
                  : number == SYS_readlink || number == SYS_readlinkat ? (size_t)result
                                                                       : 0;
    rb_access_for(call->caller, output, size, RB_WRITES);
}

static long carry_out(const struct rb_system_call *call, const struct path *paths, size_t count) {
    if (paths->use == RB_OPENS_PATH) {
        struct stat status;
        bool is_new = paths->flags & O_CREAT &&
                      (paths->flags & O_EXCL || rb_view_status(paths->name, true, &status) < 0);
        long fd = rb_open_path(call, paths->flags, is_new);
        if (fd >= 0 && rb_end_of((int)fd).kind == RB_FILE)
            name_object(RB_FILE_OBJECT(rb_end_of((int)fd).file), paths->name);
        return fd;
    }
    long result = rb_view_call(call);
    if (result >= 0)
        note_times(call, &paths[count - 1]);
    return result;
}

/* With no path, a call is one on its folder's descriptor. */
static bool is_on_descriptor(const struct rb_system_call *call) {
    const char *name = (const char *)argument(call, call->paths->path);
    return call->paths->folder && !call->paths[1].use && call->paths->use != RB_OPENS_PATH &&
           (!name || !*name);
}

long rb_path_call(const struct rb_system_call *given) {
    struct rb_system_call call = *given;
    const struct rb_path_argument *rule = call.paths;
    if (is_on_descriptor(&call))
        return ((rule->use & ~RB_OF_LINK) == RB_LOOKS_UP ? rb_examine_file : rb_change_file)(&call);
    size_t count = rule[1].use ? 2 : 1;
    for (size_t i = 0; i < count; i++)
        if (!argument(&call, rule[i].path))
            return -EFAULT;
    if (call.self && (rule->use & ~RB_OF_LINK) == RB_OPENS_PATH)
        rb_test_cancel(call.self);
    char translated[RB_PATH_SIZE];
    struct path paths[2];
    for (size_t i = 0; i < count; i++)
        rb_access_text_for(call.caller, (const char *)argument(&call, rule[i].path), SIZE_MAX, 0);
    call.a[rule->path - 1] =
        (long)with_real_ids((const char *)argument(&call, rule->path), translated);
    for (size_t i = 0; i < count; i++)
        describe(&call, &rule[i], &paths[i]);
    if (!is_event(&call, paths))
        return rb_view_call(&call);

    struct rb_thread *self = rb_controls_world() ? call.self : NULL;
    rb_note_path_use();
    bool shapes = shapes_tree(&call);
    for (size_t i = 0; i < count; i++) {
        paths[i].object = self ? object_of(paths[i].name) : 0;
        shapes |= self && finds_link(&paths[i]);
        note_sharing(&call, &paths[i]);
    }
    if (self)
        await_turn(self, paths, count, shapes, call.site);
    long result = carry_out(&call, paths, count);
    for (size_t i = 0; self && i < count; i++)
        note_outcome(self, &paths[i], result);
    if (result >= 0)
        note_output(&call, result);
    return result;
}

/* Where libomp itself runs, it makes a file for each process id, and removes it in a destructor
 * that not every schedule reaches. */
RB_INTERCEPTOR int shm_open(const char *name, int flags, mode_t mode) {
    if (!rb_is_connected() || !(flags & O_CREAT) || !strstr(name, "__KMP_REGISTERED_LIB_"))
        return RB_REAL(shm_open)(name, flags, mode);
    return (int)rb_kernel_result(RB_KERNEL(SYS_memfd_create, "libomp", MFD_CLOEXEC));
}
