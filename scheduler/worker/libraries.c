/* What a loaded file means for a schedule: what the command is told, and what is warned of. */
#include "scheduler/base/channel.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/base/system.h"
#include "scheduler/base/upcalls.h"
#include "scheduler/core/family.h"
#include "scheduler/intercept/hooks/redirect.h"
#include "scheduler/intercept/openmp/entry.h"
#include "scheduler/memory/prebuilt_calls.h"

#include <fcntl.h>

/* memmem takes several times as long over a large library as a search for the first byte. */
static bool makes_futex_calls(const struct rb_elf *elf) {
    static const char code[] = RB_FUTEX_ARGUMENT_CODE;
    if (!rb_imports(elf, "syscall"))
        return false;
    size_t length = sizeof code - 1;
    const char *end = (const char *)elf->code.end - length + 1;
    for (const char *at = (const char *)elf->code.start;
         at < end && (at = memchr(at, code[0], (size_t)(end - at))); at++)
        if (memcmp(at, code, length) == 0)
            return true;
    return false;
}

static void announce(const struct rb_module *module, bool has_own_threads) {
    const struct rb_elf *elf = &module->elf;
    const char *path = module->path;
    char executable[RB_PATH_SIZE] = "";
    if (module->first_site == 0) {
        rb_syscall(SYS_readlinkat, AT_FDCWD, path, executable, sizeof executable - 1);
        path = executable;
        static RB_TRAVELS uint64_t first_executable;
        if (!rb_own_member)
            first_executable = rb_hash_text(path);
        else if (first_executable != rb_hash_text(path))
            rb_place_executable();
    }
    struct rb_module_reply reply = {
        .load_bias = elf->bias ?: rb_executable_bias(),
        .first_site = module->first_site ?: rb_executable_site,
        .size = (uint32_t)elf->size,
        .instrumented = !rb_is_prebuilt(module->first_site),
        /* One that has locks of its own, such as Abseil, calls the futex through syscall(). */
        .uses_threads =
            has_own_threads && (rb_imports(elf, "pthread_create") ||
                                rb_imports(elf, "thrd_create") || makes_futex_calls(elf)),
    };
    rb_reply_with(RB_REPLY_MODULE, &reply, sizeof reply, path, strlen(path) + 1);
}

/* The loader fills in a new library's static thread-local storage only for threads it knows. */
static void check_storage(const struct rb_module *module) {
    if (!rb_is_scheduling() || rb_carrier != &rb_fiber_carrier || !module->elf.has_static_tls)
        return;
    if (module->elf.initialises_tls)
        rb_refuse("%s is loaded with dlopen and has initial-exec thread-local variables, which "
                  "fibers cannot have; use --carrier baton, or link the program with it",
                  module->name);
    rb_restore_give_up("they load %s, which has static thread-local storage", module->name);
}

void rb_module_loaded(struct rb_module *module) {
    const struct rb_elf *elf = &module->elf;
    bool is_prebuilt = rb_is_prebuilt(module->first_site);
    bool is_openmp = rb_is_controlled() && rb_controls_world() && rb_take_over_openmp(module);
    /* The C++ libraries' threads and futures are ordered in their headers, where it is seen. */
    bool has_own_threads = !module->is_cxx_library && !is_openmp;
    module->may_be_pool = is_prebuilt && has_own_threads && rb_imports(elf, "pthread_create") &&
                          makes_futex_calls(elf);
    announce(module, has_own_threads);
    rb_redirect_calls(module);
    if (rb_is_controlled() && !is_prebuilt && !rb_hello.tsan)
        rb_follow_prebuilt_calls(module);
    check_storage(module);
    rb_detector_check_module(module);
}

void rb_module_unloaded(const struct rb_module *module) {
    if (rb_is_scheduling())
        rb_forget_accesses(module->elf.bias, module->elf.size);
}
