#include "scheduler/intercept/openmp/entry.h"

#include "scheduler/base/channel.h"

#include <dlfcn.h>

extern const struct rb_omp_entry entries[] __asm__("__start_rb_openmp");
extern const struct rb_omp_entry entries_end[] __asm__("__stop_rb_openmp");

/* libgomp.a defines it, and libgomp.so keeps it to itself. */
extern void gomp_team_start(void) __attribute__((weak));

long rb_omp_nothing(void) {
    return 0;
}

void rb_omp_refuse(const char *feature, rb_site site) {
    rb_refuse("%s uses OpenMP's %s, which racebench does not implement", rb_module_name(site),
              feature);
}

/* It is called, not jumped to, so it returns into the function that it stands for. */
static __attribute__((force_align_arg_pointer)) void refuse_entry(void) {
    Dl_info entry = {0};
    rb_hide();
    dladdr((void *)RB_CALLER_ADDRESS, &entry);
    rb_refuse("the program calls OpenMP's %s, which racebench does not implement", entry.dli_sname);
}

static bool has_word(const char *words, const char *word) {
    size_t length = strlen(word);
    for (const char *at = words; (at = strstr(at, word)); at += length)
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    return false;
}

static bool is_entry_point(const char *name) {
    return rb_begins_with_any(
        name, (const char *[]){"GOMP_", "omp_", "ompc_", "__kmpc_", "kmp_", "kmpc_", NULL});
}

static void write_refusal(const char *name, void *function) {
    if (is_entry_point(name))
        rb_write_call(function, (uintptr_t)refuse_entry);
}

static void write_jump(const char *name, void *function) {
    if (!is_entry_point(name))
        return;
    for (const struct rb_omp_entry *entry = entries; entry < entries_end; entry++)
        if (has_word(entry->names, name))
            rb_write_jump(function, (uintptr_t)entry->function);
}

bool rb_take_over_openmp(const struct rb_module *module) {
    if (gomp_team_start)
        rb_refuse("the program has libgomp linked into it, where racebench cannot stand in for it; "
                  "link it with the shared library, as -fopenmp does");
    if (!module->is_openmp_library)
        return false;
    if (!rb_unseal_code(&module->elf))
        rb_refuse("this system forbids changes to the code of %s in memory, so racebench cannot "
                  "schedule its teams",
                  module->name);
    /* In two passes, since a function that we have may have a name that we do not know too. */
    rb_visit_exports(&module->elf, write_refusal);
    rb_visit_exports(&module->elf, write_jump);
    rb_seal_code(&module->elf);
    return true;
}
