/* A loaded ELF file, read where the loader has put it. */
#ifndef RB_MODULES_ELF_H
#define RB_MODULES_ELF_H

#include "scheduler/base/base.h"

#include <link.h>

struct rb_elf {
    uintptr_t bias;
    uintptr_t size; /* from the bias to the end of the last segment */
    const ElfW(Dyn) * dynamic;
    struct rb_extent code;
    struct rb_extent data;   /* from its first writable segment to its last */
    struct rb_extent sealed; /* the pages that the loader makes read-only once it has filled them */
    bool has_static_tls;
    bool initialises_tls; /* some thread-local variable does not start as zero */
};

struct rb_elf rb_read_elf(const struct dl_phdr_info *file);

/* Whether it needs a symbol that begins with `name`. */
bool rb_imports(const struct rb_elf *elf, const char *name);

struct rb_import {
    const char *name;
    void *address;
    bool is_only_called; /* otherwise the file may also keep the address, which may be of data */
};

/* Calls `replace` for each function that it imports, and from then on sends its calls to the
 * result. */
void rb_redirect_imports(const struct rb_elf *elf, void *(*replace)(struct rb_import));

/* Calls `visit(name, function)` for each function that it exports. */
void rb_visit_exports(const struct rb_elf *elf, void (*visit)(const char *, void *));

/* Makes its code writable, unless the system forbids that; and then not again. */
bool rb_unseal_code(const struct rb_elf *elf);
void rb_seal_code(const struct rb_elf *elf);

/* Calls its destructor functions. */
void rb_elf_finish(const struct rb_elf *elf);

#endif
