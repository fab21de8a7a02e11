#include "scheduler/modules/elf.h"

static uintptr_t dynamic_value(const struct rb_elf *elf, ElfW(Sxword) tag) {
    for (const ElfW(Dyn) *entry = elf->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader relocates some entries in place, but not all, and none of the vDSO's. */
static void *dynamic_pointer(const struct rb_elf *elf, ElfW(Sxword) tag) {
    uintptr_t value = dynamic_value(elf, tag);
    return (void *)(value && value < elf->bias ? value + elf->bias : value);
}

static bool relocates(const struct rb_elf *elf, ElfW(Sxword) table, ElfW(Sxword) table_size,
                      const char *name) {
    const ElfW(Rela) *entries = dynamic_pointer(elf, table);
    const ElfW(Sym) *symbols = dynamic_pointer(elf, DT_SYMTAB);
    const char *names = dynamic_pointer(elf, DT_STRTAB);
    /* The relative relocations come first, name no symbol, and can be very many. */
    size_t first = table == DT_RELA ? dynamic_value(elf, DT_RELACOUNT) : 0;
    for (size_t i = first; i < dynamic_value(elf, table_size) / sizeof *entries; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(entries[i].r_info)];
        if (symbol->st_shndx == SHN_UNDEF &&
            strncmp(names + symbol->st_name, name, strlen(name)) == 0)
            return true;
    }
    return false;
}

bool rb_imports(const struct rb_elf *elf, const char *name) {
    return relocates(elf, DT_JMPREL, DT_PLTRELSZ, name) || relocates(elf, DT_RELA, DT_RELASZ, name);
}

struct rb_elf rb_read_elf(const struct dl_phdr_info *file) {
    struct rb_elf elf = {.bias = file->dlpi_addr};
    for (size_t i = 0; i < file->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &file->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD)
            elf.size = RB_MAX(elf.size, segment->p_vaddr + segment->p_memsz);
        else if (segment->p_type == PT_DYNAMIC)
            elf.dynamic = (const void *)(elf.bias + segment->p_vaddr);
        elf.initialises_tls |= segment->p_type == PT_TLS && segment->p_filesz;
    }
    elf.has_static_tls = dynamic_value(&elf, DT_FLAGS) & DF_STATIC_TLS;
    return elf;
}

void rb_elf_finish(const struct rb_elf *elf) {
    void (**functions)(void) = dynamic_pointer(elf, DT_FINI_ARRAY);
    for (size_t left = dynamic_value(elf, DT_FINI_ARRAYSZ) / sizeof *functions; left > 0; left--)
        functions[left - 1]();
}
