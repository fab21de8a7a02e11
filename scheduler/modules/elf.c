#include "scheduler/modules/elf.h"

#include "scheduler/arch/stubs.h"
#include "scheduler/base/system.h"

#include <sys/mman.h>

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

/* The relocations that name another file's symbol: first those of calls, then those of data. */
struct imports {
    const struct rb_elf *elf;
    const ElfW(Sym) * symbols;
    const char *names;
    const ElfW(Rela) * next, *end;
    int tables_begun;
};

static struct imports imports_of(const struct rb_elf *elf) {
    return (struct imports){elf, dynamic_pointer(elf, DT_SYMTAB),
                            .names = dynamic_pointer(elf, DT_STRTAB)};
}

/* Returns NULL after the last. */
static const ElfW(Rela) * next_import(struct imports *imports, const char **name) {
    while (imports->symbols && (imports->next < imports->end || imports->tables_begun < 2)) {
        if (imports->next < imports->end) {
            const ElfW(Sym) *symbol = &imports->symbols[ELF64_R_SYM(imports->next++->r_info)];
            *name = imports->names + symbol->st_name;
            if (symbol->st_shndx == SHN_UNDEF)
                return imports->next - 1;
            continue;
        }
        bool of_data = imports->tables_begun++;
        const ElfW(Rela) *table = dynamic_pointer(imports->elf, of_data ? DT_RELA : DT_JMPREL);
        /* The relative relocations come first, name no symbol, and can be very many. */
        imports->next = table + (of_data ? dynamic_value(imports->elf, DT_RELACOUNT) : 0);
        imports->end =
            table + dynamic_value(imports->elf, of_data ? DT_RELASZ : DT_PLTRELSZ) / sizeof *table;
    }
    return NULL;
}

bool rb_imports(const struct rb_elf *elf, const char *name) {
    struct imports imports = imports_of(elf);
    for (const char *imported; next_import(&imports, &imported);)
        if (strncmp(imported, name, strlen(name)) == 0)
            return true;
    return false;
}

static void seal(const struct rb_elf *elf, int protection) {
    rb_syscall(SYS_mprotect, elf->sealed.start, elf->sealed.end - elf->sealed.start, protection);
}

void rb_redirect_imports(const struct rb_elf *elf, void *(*replace)(struct rb_import)) {
    struct imports imports = imports_of(elf);
    const char *name;
    seal(elf, PROT_READ | PROT_WRITE);
    for (const ElfW(Rela) * entry; (entry = next_import(&imports, &name));) {
        void **slot = (void **)(elf->bias + entry->r_offset);
        if (RB_IS_CALL_SLOT(ELF64_R_TYPE(entry->r_info)))
            *slot = replace(
                (struct rb_import){name, *slot, RB_IS_ONLY_CALLED(ELF64_R_TYPE(entry->r_info))});
    }
    seal(elf, PROT_READ);
}

/* The table has no size but in its hash table, whose chains list the exports and mark their ends.
 */
void rb_visit_exports(const struct rb_elf *elf, void (*visit)(const char *, void *)) {
    const ElfW(Sym) *symbols = dynamic_pointer(elf, DT_SYMTAB);
    const char *names = dynamic_pointer(elf, DT_STRTAB);
    const struct {
        uint32_t bucket_count, first_symbol, filter_words, shift;
        uint64_t filter[];
    } *table = dynamic_pointer(elf, DT_GNU_HASH);
    if (!table)
        return;
    const uint32_t *buckets = (const uint32_t *)(table->filter + table->filter_words);
    const uint32_t *chains = buckets + table->bucket_count - table->first_symbol;
    for (uint32_t bucket = 0; bucket < table->bucket_count; bucket++)
        for (uint32_t i = buckets[bucket]; i; i = chains[i] & 1 ? 0 : i + 1)
            if (ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC && symbols[i].st_shndx != SHN_UNDEF)
                visit(names + symbols[i].st_name, (void *)(elf->bias + symbols[i].st_value));
}

static long protect_code(const struct rb_elf *elf, int protection) {
    uintptr_t start = rb_round_down(elf->code.start, RB_PAGE);
    return rb_syscall(SYS_mprotect, start, elf->code.end - start, protection);
}

bool rb_unseal_code(const struct rb_elf *elf) {
    return protect_code(elf, PROT_READ | PROT_WRITE | PROT_EXEC) == 0;
}

void rb_seal_code(const struct rb_elf *elf) {
    protect_code(elf, PROT_READ | PROT_EXEC);
}

struct rb_elf rb_read_elf(const struct dl_phdr_info *file) {
    struct rb_elf elf = {.bias = file->dlpi_addr};
    for (size_t i = 0; i < file->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &file->dlpi_phdr[i];
        uintptr_t start = elf.bias + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            elf.code = (struct rb_extent){start, end};
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
            elf.data = (struct rb_extent){elf.data.start ?: start, end};
        if (segment->p_type == PT_LOAD)
            elf.size = RB_MAX(elf.size, segment->p_vaddr + segment->p_memsz);
        else if (segment->p_type == PT_DYNAMIC)
            elf.dynamic = (const void *)start;
        else if (segment->p_type == PT_GNU_RELRO)
            elf.sealed =
                (struct rb_extent){rb_round_down(start, RB_PAGE), rb_round_down(end, RB_PAGE)};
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
