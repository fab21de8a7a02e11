#include "scheduler/core/module.h"

#include "scheduler/core/layout.h"
#include "scheduler/core/system.h"
#include "scheduler/detect/race.h"
#include "scheduler/report/channel.h"
#include "scheduler/worker/restore.h"

#include <link.h>
#include <sys/auxv.h>

enum { MAX_MODULES = 1024, NAME_SIZE = 64 };

struct module {
    uintptr_t bias;
    uintptr_t size; /* from the bias to the end of the last segment */
    rb_site first_site;
    uint32_t last_scan; /* that found it loaded */
    bool loaded;        /* an unloaded one keeps its sites, for reports and in case it returns */
    bool is_hidden_pool;
    const ElfW(Dyn) * dynamic;
    char name[NAME_SIZE];
};

static struct module modules[MAX_MODULES];
static size_t module_count;
static uint32_t scans;
static struct module *last_hit = modules;

static uintptr_t dynamic_value(const struct module *module, ElfW(Sxword) tag) {
    for (const ElfW(Dyn) *entry = module->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader relocates some entries in place, but not all, and none of the vDSO's. */
static void *dynamic_pointer(const struct module *module, ElfW(Sxword) tag) {
    uintptr_t value = dynamic_value(module, tag);
    return (void *)(value && value < module->bias ? value + module->bias : value);
}

static bool relocates(const struct module *module, ElfW(Sxword) table, ElfW(Sxword) table_size,
                      const char *name) {
    const ElfW(Rela) *entries = dynamic_pointer(module, table);
    const ElfW(Sym) *symbols = dynamic_pointer(module, DT_SYMTAB);
    const char *names = dynamic_pointer(module, DT_STRTAB);
    /* The relative relocations come first, name no symbol, and can be very many. */
    size_t first = table == DT_RELA ? dynamic_value(module, DT_RELACOUNT) : 0;
    for (size_t i = first; i < dynamic_value(module, table_size) / sizeof *entries; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(entries[i].r_info)];
        if (symbol->st_shndx == SHN_UNDEF &&
            strncmp(names + symbol->st_name, name, strlen(name)) == 0)
            return true;
    }
    return false;
}

/* Whether it needs a symbol that begins with `name`. */
static bool imports(const struct module *module, const char *name) {
    return relocates(module, DT_JMPREL, DT_PLTRELSZ, name) ||
           relocates(module, DT_RELA, DT_RELASZ, name);
}

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool sites_are_free(uint64_t first, uint64_t size) {
    for (size_t i = 0; i < module_count; i++)
        if (first < modules[i].first_site + modules[i].size && modules[i].first_site < first + size)
            return false;
    return true;
}

/* A library's sites follow from its name, so the order of loading does not change them. */
static rb_site place(const struct module *module, bool instrumented) {
    uint64_t low = instrumented ? RB_FIRST_LIBRARY_SITE : RB_FIRST_PREBUILT_SITE;
    uint64_t hash = rb_hash_text(module->name);
    for (int tries = 0; tries < 4096 && module->size + RB_PAGE < low; tries++) {
        uint64_t first = low + rb_round_down(rb_draw(&hash) % (low - module->size), RB_PAGE);
        if (sites_are_free(first, module->size))
            return (rb_site)first;
    }
    rb_refuse("%s does not fit: the limits are 1 GiB of instrumented libraries and 2 GiB of others",
              module->name);
}

static void announce(const struct module *module, const char *path) {
    char executable[RB_PATH_SIZE] = "";
    if (module == modules)
        rb_syscall(SYS_readlink, "/proc/self/exe", executable, sizeof executable - 1);
    path = module == modules ? executable : path;
    struct rb_module_reply reply = {
        .load_bias = module->bias,
        .first_site = module->first_site,
        .size = (uint32_t)module->size,
        .instrumented = !rb_is_prebuilt(module->first_site),
        /* One that has locks of its own, such as Abseil, calls the futex through syscall(). */
        .uses_threads = imports(module, "pthread_create") || imports(module, "thrd_create") ||
                        imports(module, "syscall"),
    };
    rb_reply_with(RB_REPLY_MODULE, &reply, sizeof reply, path, strlen(path) + 1);
}

static struct module *holding(uintptr_t address) {
    if (address - last_hit->bias < last_hit->size)
        return last_hit;
    for (size_t i = 0; i < module_count; i++)
        if (modules[i].loaded && address - modules[i].bias < modules[i].size)
            return last_hit = &modules[i];
    return NULL;
}

static struct module describe(const struct dl_phdr_info *file) {
    struct module module = {.bias = file->dlpi_addr, .last_scan = scans, .loaded = true};
    for (size_t i = 0; i < file->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &file->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD)
            module.size = RB_MAX(module.size, segment->p_vaddr + segment->p_memsz);
        else if (segment->p_type == PT_DYNAMIC)
            module.dynamic = (const void *)(module.bias + segment->p_vaddr);
    }
    const char *name = base_name(module_count ? file->dlpi_name : (char *)getauxval(AT_EXECFN));
    memcpy(module.name, name, RB_MIN(strlen(name), sizeof module.name - 1));
    return module;
}

/* The loader fills in a new library's static thread-local storage only for threads that it knows.
 */
static void check_storage(const struct module *module, const struct dl_phdr_info *file) {
    if (!rb_now.thread || rb_now.thread->seat.kernel_id ||
        !(dynamic_value(module, DT_FLAGS) & DF_STATIC_TLS))
        return;
    for (size_t i = 0; i < file->dlpi_phnum; i++)
        if (file->dlpi_phdr[i].p_type == PT_TLS && file->dlpi_phdr[i].p_filesz)
            rb_refuse("%s is loaded with dlopen and has initial-exec thread-local variables, which "
                      "fibers cannot have; use --carrier baton, or link the program with it",
                      module->name);
    if (rb_restoring())
        rb_restore_give_up("they load %s, which has static thread-local storage", module->name);
}

static struct module *entry_for(struct module *module) {
    for (struct module *old = modules; old < modules + module_count; old++) {
        if (!old->loaded && old->size == module->size && strcmp(old->name, module->name) == 0) {
            module->first_site = old->first_site;
            return old;
        }
    }
    if (module_count == MAX_MODULES)
        rb_refuse("the program loads more than the limit of %d libraries", MAX_MODULES);
    if (module_count > 0)
        module->first_site = place(module, imports(module, "__tsan_init"));
    else if (module->bias == 0)
        module->size = RB_MIN(module->size, RB_FIRST_LIBRARY_SITE);
    else
        rb_refuse("the program is position-independent; link it with 'racebench cc', or -no-pie");
    return &modules[module_count++];
}

static int note(struct dl_phdr_info *file, size_t size, void *unused) {
    (void)size, (void)unused;
    struct module *entry = holding(file->dlpi_addr);
    if (entry) {
        entry->last_scan = scans;
        return 0;
    }
    struct module module = describe(file);
    entry = entry_for(&module);
    *entry = module;
    /* The C++ libraries' threads and futures are ordered in their headers, where it is seen. */
    entry->is_hidden_pool = rb_is_prebuilt(entry->first_site) && !strstr(entry->name, "c++") &&
                            imports(entry, "pthread_create") && imports(entry, "syscall");
    announce(entry, file->dlpi_name);
    check_storage(entry, file);
    if (RB_TSAN && entry != modules && imports(entry, "__tsan_func_entry"))
        rb_warn("%s was linked without --tsan, so its accesses and atomics are not scheduled; link "
                "it with 'racebench cc --tsan'",
                entry->name);
    if (!rb_is_prebuilt(entry->first_site) && strcmp(rb_config.strategy, "threads") != 0 &&
        (imports(entry, "GOMP_parallel") || imports(entry, "__kmpc_fork")))
        rb_warn("%s has OpenMP parallel regions; each runs on one thread, so no race inside one is "
                "found",
                entry->name);
    return 0;
}

void rb_modules_scan(void) {
    scans++;
    dl_iterate_phdr(note, NULL);
    for (struct module *module = modules; module < modules + module_count; module++) {
        if (module->loaded && module->last_scan != scans) {
            module->loaded = false;
            last_hit = modules;
            if (rb_now.thread)
                rb_forget_accesses(module->bias, module->size);
        }
    }
}

rb_site rb_library_site(uintptr_t address) {
    const struct module *module = holding(address);
    if (!module) {
        rb_modules_scan();
        module = holding(address);
    }
    return module ? (rb_site)(module->first_site + (address - module->bias)) : RB_UNKNOWN_SITE;
}

uint64_t rb_stable_address(uintptr_t address) {
    const struct module *module = address < RB_MAPPINGS_END ? NULL : holding(address);
    return module ? RB_MAPPINGS_END + module->first_site + (address - module->bias) : address;
}

static const struct module *module_of(rb_site site) {
    for (size_t i = 0; i < module_count; i++)
        if (site - modules[i].first_site < modules[i].size)
            return &modules[i];
    return NULL;
}

rb_site rb_hidden_pool_at(rb_site site) {
    const struct module *module = rb_is_prebuilt(site) ? module_of(site) : NULL;
    return module && module->is_hidden_pool ? module->first_site : 0;
}

const char *rb_module_name(rb_site site) {
    return module_of(site) ? module_of(site)->name : "generated code";
}

uintptr_t rb_code_address(rb_site site) {
    const struct module *module = module_of(site);
    return module ? module->bias + (site - module->first_site) : 0;
}

bool rb_is_own_code(rb_site site) {
    /* The prelink step puts these around the library's code. clang links its runtime just before
     * that, and just after the entry point. */
    extern const char rb_code_start[], rb_code_end[], entry_point[] __asm__("_start");
    return site >= (uintptr_t)(RB_TSAN ? entry_point : rb_code_start) &&
           site < (uintptr_t)rb_code_end;
}

static void finish(const struct module *module) {
    void (**functions)(void) = dynamic_pointer(module, DT_FINI_ARRAY);
    for (size_t left = dynamic_value(module, DT_FINI_ARRAYSZ) / sizeof *functions; left > 0; left--)
        functions[left - 1]();
}

void rb_modules_finish(void) {
    for (size_t i = 0; i < module_count; i++)
        if (modules[i].loaded && !rb_is_prebuilt(modules[i].first_site))
            finish(&modules[i]);
}
