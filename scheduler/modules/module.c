#include "scheduler/modules/module.h"

#include "scheduler/base/addresses.h"
#include "scheduler/base/channel.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/base/upcalls.h"

#include <sys/auxv.h>

enum { MAX_MODULES = 1024 };

static RB_TABLE struct rb_module modules[MAX_MODULES];
static size_t module_count;
static uint32_t scans;
static struct rb_module *last_hit = modules;

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool sites_are_free(uint64_t first, uint64_t size) {
    for (size_t i = 0; i < module_count; i++)
        if (first < modules[i].first_site + modules[i].elf.size &&
            modules[i].first_site < first + size)
            return false;
    return true;
}

/* A library's sites follow from its name, so the order of loading does not change them. */
static rb_site place(const struct rb_module *module, bool instrumented) {
    uint64_t low = instrumented ? RB_FIRST_LIBRARY_SITE : RB_FIRST_PREBUILT_SITE;
    uint64_t hash = rb_hash_text(module->name);
    for (int tries = 0; tries < 4096 && module->elf.size + RB_PAGE < low; tries++) {
        uint64_t first = low + rb_round_down(rb_draw(&hash) % (low - module->elf.size), RB_PAGE);
        if (sites_are_free(first, module->elf.size))
            return (rb_site)first;
    }
    rb_refuse("%s does not fit: the limits are 1 GiB of instrumented libraries and 2 GiB of others",
              module->name);
}

rb_site rb_executable_site;

void rb_place_executable(void) {
    rb_executable_site = place(modules, true);
}

struct rb_module *rb_module_holding(uintptr_t address) {
    if (address - last_hit->elf.bias < last_hit->elf.size)
        return last_hit;
    for (size_t i = 0; i < module_count; i++)
        if (modules[i].loaded && address - modules[i].elf.bias < modules[i].elf.size)
            return last_hit = &modules[i];
    return NULL;
}

static struct rb_module *entry_for(struct rb_module *module) {
    for (struct rb_module *old = modules; old < modules + module_count; old++) {
        if (!old->loaded && old->elf.size == module->elf.size &&
            strcmp(old->name, module->name) == 0) {
            module->first_site = old->first_site;
            return old;
        }
    }
    if (module_count == MAX_MODULES)
        rb_refuse("the program loads more than the limit of %d libraries", MAX_MODULES);
    if (module_count > 0)
        module->first_site = place(module, rb_imports(&module->elf, "__tsan_init"));
    else if (module->elf.bias == 0)
        module->elf.size = RB_MIN(module->elf.size, RB_FIRST_LIBRARY_SITE);
    else
        rb_refuse("the program is position-independent; link it with 'racebench cc', or -no-pie");
    return &modules[module_count++];
}

static void recognise(struct rb_module *module) {
    static const char *const openmp[] = {"libgomp", "libomp.", "libomp-", "libiomp5", NULL};
    static const char *const support[] = {
        "ld-linux",     "linux-vdso",    "libm.so",  "libmvec.so", "libgcc_s.so",
        "libunwind.so", "libpthread.so", "libdl.so", "librt.so",   NULL};
    module->is_c_library = rb_begins_with_any(module->name, (const char *[]){"libc.so", NULL});
    module->is_cxx_library = rb_is_prebuilt(module->first_site) && strstr(module->name, "c++");
    module->is_openmp_library = module->first_site && rb_begins_with_any(module->name, openmp);
    module->is_of_system = module->is_c_library || module->is_cxx_library ||
                           module->is_openmp_library || rb_begins_with_any(module->name, support);
}

static int note(struct dl_phdr_info *file, size_t size RB_UNUSED, void *unused RB_UNUSED) {
    struct rb_module *entry = rb_module_holding(file->dlpi_addr);
    if (entry) {
        entry->last_scan = scans;
        return 0;
    }
    struct rb_module module = {.elf = rb_read_elf(file), .last_scan = scans, .loaded = true};
    const char *name = base_name(module_count ? file->dlpi_name : (char *)getauxval(AT_EXECFN));
    memcpy(module.name, name, RB_MIN(strlen(name), sizeof module.name - 1));
    module.path = module_count ? file->dlpi_name : "/proc/self/exe";
    entry = entry_for(&module);
    *entry = module;
    recognise(entry);
    return 0;
}

void rb_modules_scan(void) {
    scans++;
    dl_iterate_phdr(note, NULL);
    for (struct rb_module *module = modules; module < modules + module_count; module++) {
        if (module->loaded && module->last_scan != scans) {
            module->loaded = false;
            last_hit = modules;
            rb_module_unloaded(module);
        } else if (!module->is_announced) {
            module->is_announced = true;
            rb_module_loaded(module);
        }
    }
}

rb_site rb_library_site(uintptr_t address) {
    const struct rb_module *module = rb_module_holding(address);
    if (!module) {
        rb_modules_scan();
        module = rb_module_holding(address);
    }
    return module ? (rb_site)(module->first_site + (address - module->elf.bias)) : RB_UNKNOWN_SITE;
}

uint64_t rb_stable_address(uintptr_t address) {
    const struct rb_module *module = address < RB_MAPPINGS_END ? NULL : rb_module_holding(address);
    return module ? RB_MAPPINGS_END + module->first_site + (address - module->elf.bias) : address;
}

struct rb_module *rb_module_of(rb_site site) {
    for (size_t i = 0; i < module_count; i++)
        if (site - modules[i].first_site < modules[i].elf.size)
            return &modules[i];
    return NULL;
}

const char *rb_module_name(rb_site site) {
    return rb_module_of(site) ? rb_module_of(site)->name : "generated code";
}

uintptr_t rb_code_address(rb_site site) {
    const struct rb_module *module = rb_module_of(site);
    return module ? module->elf.bias + (site - module->first_site) : 0;
}

void rb_modules_finish(void) {
    for (size_t i = 0; i < module_count; i++)
        if (modules[i].loaded && !rb_is_prebuilt(modules[i].first_site))
            rb_elf_finish(&modules[i].elf);
}
