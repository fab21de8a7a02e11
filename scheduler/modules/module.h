/* The loaded files of the program, and sites: code addresses that do not move from run to run. */
#ifndef RB_MODULES_MODULE_H
#define RB_MODULES_MODULE_H

#include "scheduler/modules/elf.h"

/* The executable's sites are its addresses. Instrumented libraries follow, then prebuilt ones. */
#define RB_FIRST_LIBRARY_SITE 0x40000000U
#define RB_FIRST_PREBUILT_SITE 0x80000000U
/* Code in no file, such as a generated kernel. */
#define RB_UNKNOWN_SITE UINT32_MAX

struct rb_module {
    struct rb_elf elf;
    rb_site first_site; /* 0 for the executable */
    uint32_t last_scan; /* that found it loaded */
    bool loaded;        /* an unloaded one keeps its sites, for reports and in case it returns */
    bool is_c_library;
    bool is_cxx_library;
    bool is_openmp_library;
    bool is_of_system; /* one of those, or another part of glibc or of the compiler's support */
    bool is_announced; /* rb_module_loaded has been called, which sets the next */
    bool may_be_pool;
    struct rb_range pool; /* of memory/hidden_order.c; its size is 0 unless it has become one */
    const char *path;     /* while it is loaded */
    char name[64];
};

/* Calls rb_module_loaded and rb_module_unloaded for each change since the last time. */
void rb_modules_scan(void);

rb_site rb_library_site(uintptr_t address);

RB_INLINE rb_site rb_site_at(uintptr_t address) {
    return rb_likely(address < RB_FIRST_LIBRARY_SITE) ? (rb_site)address : rb_library_site(address);
}

/* An address inside the call to the current function, and its site. */
#define RB_CALLER_ADDRESS ((uintptr_t)__builtin_return_address(0) - 1)
#define RB_CALLER rb_site_at(RB_CALLER_ADDRESS)

/* The address that a site has in this process. */
uintptr_t rb_code_address(rb_site site);

static inline bool rb_is_prebuilt(rb_site site) {
    return site >= RB_FIRST_PREBUILT_SITE;
}

/* Whether it may order threads by atomics of its own. Those of the system's libraries are known. */
static inline bool rb_may_hide_order(const struct rb_module *module) {
    return rb_is_prebuilt(module->first_site) && !module->is_of_system;
}

/* A site as hashes take it: another machine has other prebuilt libraries. */
static inline rb_site rb_portable_site(rb_site site) {
    return rb_is_prebuilt(site) ? 0 : site;
}

/* Identifies a site as reached through certain calls. */
static inline uint64_t rb_hash_place(rb_site site, uint32_t context) {
    return rb_mix((uint64_t)context << 32 | rb_portable_site(site));
}

/* A number for the data at `address` that address randomisation leaves alone. */
uint64_t rb_stable_address(uintptr_t address);

/* variable.c: the same for the start of the global that holds `address`, if that has a name. */
uint64_t rb_variable_holding(uintptr_t address);
void rb_variables_init(void);

/* To the command, an executable that a child has executed is one more library. These give the sites
 * and the addresses of its globals as the command knows them, and leave all others as they are. */
extern rb_site rb_executable_site;
void rb_place_executable(void);

static inline rb_site rb_public_site(rb_site site) {
    return site && site < RB_FIRST_LIBRARY_SITE ? rb_executable_site + site : site;
}

static inline uint64_t rb_executable_bias(void) {
    return rb_executable_site ? (UINT64_C(1) << 48) + ((uint64_t)rb_executable_site << 20) : 0;
}

static inline uint64_t rb_public_address(uint64_t address) {
    return address && address < RB_FIRST_LIBRARY_SITE ? rb_executable_bias() + address : address;
}

/* NULL for what lies in no file. */
struct rb_module *rb_module_of(rb_site site);
struct rb_module *rb_module_holding(uintptr_t address);

/* The file name, without folders, of the module that holds `site`. */
const char *rb_module_name(rb_site site);

/* Calls the destructor functions of the instrumented modules, as exit does. */
void rb_modules_finish(void);

#endif
