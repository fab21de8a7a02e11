/* The loader calls constructors, destructors and callbacks with its own lock held, so their thread
 * is not preempted. A mutex stands in for that lock, to order them and in case one blocks. */
#include "scheduler/intercept/detour.h"
#include "scheduler/intercept/process/cleanup.h"
#include "scheduler/intercept/sync/sync.h"
#include "scheduler/memory/prebuilt_calls.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t loader_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static bool has_loaded;

static void enter_loader(rb_site site) {
    rb_mutex_lock(rb_self, &loader_lock, RB_FOREVER, site);
    rb_self->unswitchable++;
    has_loaded = true;
}

static void leave_loader(rb_site site) {
    rb_modules_scan();
    rb_self->unswitchable--;
    rb_mutex_unlock(rb_self, &loader_lock, site);
}

static bool search(struct link_map *library, const char *name, char path[RB_PATH_SIZE]) {
    Dl_serinfo counts;
    Dl_serinfo *folders =
        dlinfo(library, RTLD_DI_SERINFOSIZE, &counts) ? NULL : malloc(counts.dls_size);
    if (!folders)
        return false;
    *folders = counts;
    bool found = false;
    if (dlinfo(library, RTLD_DI_SERINFO, folders) == 0) {
        const Dl_serpath *folder = folders->dls_serpath;
        for (; !found && folder < folders->dls_serpath + counts.dls_cnt; folder++) {
            snprintf(path, RB_PATH_SIZE, "%s/%s", folder->dls_name, name);
            found = access(path, R_OK) == 0;
        }
    }
    free(folders);
    return found;
}

static bool has_own_path(const struct link_map *library) {
    for (const ElfW(Dyn) *entry = library->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_RUNPATH || entry->d_tag == DT_RPATH)
            return true;
    return false;
}

/* The real dlopen will take the executable for its caller. Returns whether `name` means something
 * else to the library at `caller`, and stores that. */
static bool resolve(const char *name, uintptr_t caller, char path[RB_PATH_SIZE]) {
    static const char origin[] = "$ORIGIN";
    Dl_info info;
    struct link_map *library;
    if (!name || caller < RB_FIRST_LIBRARY_SITE ||
        !dladdr1((void *)caller, &info, (void **)&library, RTLD_DL_LINKMAP))
        return false;
    if (!strchr(name, '/'))
        return has_own_path(library) && search(library, name, path);
    const char *slash = strrchr(info.dli_fname, '/');
    if (!slash || strncmp(name, origin, strlen(origin)) != 0)
        return false;
    snprintf(path, RB_PATH_SIZE, "%.*s%s", (int)(slash - info.dli_fname), info.dli_fname,
             name + strlen(origin));
    return true;
}

static void *open_library(const char *name, int flags) {
    rb_site site = RB_CALLER;
    enter_loader(site);
    char path[RB_PATH_SIZE];
    struct rb_thread *self = rb_hide();
    bool resolved = resolve(name, RB_CALLER_ADDRESS, path);
    rb_show(self);
    /* With this flag a library would call the C library past every interceptor. */
    void *library = RB_REAL(dlopen)(resolved ? path : name, flags & ~RTLD_DEEPBIND);
    leave_loader(site);
    /* A handle is the loader's record of the library. */
    if (library && !rb_is_prebuilt(site))
        rb_note_unfollowed_calls(rb_module_holding(((const struct link_map *)library)->l_addr));
    return library;
}

static void control_opening(struct rb_detoured_call *call) {
    if (rb_self)
        call->target = (void *)open_library;
}

static void refuse_namespace(struct rb_detoured_call *call) {
    if (rb_self && call->first_argument != (void *)LM_ID_BASE)
        rb_refuse("%s calls dlmopen, whose second C library racebench cannot control; use dlopen",
                  rb_caller_name(call));
}

RB_DETOUR(dlopen, control_opening)
RB_DETOUR(dlmopen, refuse_namespace)

RB_INTERCEPTOR int dlclose(void *library) {
    if (!rb_self)
        return RB_REAL(dlclose)(library);
    enter_loader(RB_CALLER);
    int result = RB_REAL(dlclose)(library);
    leave_loader(RB_CALLER);
    return result;
}

void rb_pin_library(const void *address) {
    if (!has_loaded || (uintptr_t)address < RB_FIRST_LIBRARY_SITE)
        return;
    struct rb_thread *self = rb_hide();
    Dl_info info;
    if (dladdr(address, &info))
        RB_REAL(dlopen)(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    rb_show(self);
}

static void allow_switches(struct rb_thread *const *self) {
    if (*self)
        (*self)->unswitchable--;
}

RB_INTERCEPTOR int dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *),
                                   void *argument) {
    struct rb_thread *self __attribute__((cleanup(allow_switches))) = rb_self;
    if (self)
        self->unswitchable++;
    return RB_REAL(dl_iterate_phdr)(visit, argument);
}
