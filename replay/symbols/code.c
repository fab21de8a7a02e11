#include "replay/symbols/code.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

struct rb_code {
    Elf *elf;
    GArray *segments; /* GElf_Phdr: those that are loaded */
    GArray *functions;
    uint64_t own_start, own_end;
    GHashTable *addresses; /* a symbol -> its address */
    GHashTable *callees;   /* the address of a function, or of an import's slot -> its symbol */
};

static const char *read_symbol(Elf *elf, Elf_Scn *table, size_t index, GElf_Sym *symbol) {
    GElf_Shdr header;
    if (gelf_getshdr(table, &header) == NULL ||
        gelf_getsym(elf_getdata(table, NULL), (int)index, symbol) == NULL)
        return NULL;
    return elf_strptr(elf, header.sh_link, symbol->st_name);
}

static void read_symbols(struct rb_code *code, Elf_Scn *table, bool lists_all) {
    GElf_Sym symbol;
    const char *name = NULL;
    for (size_t i = 0; (name = read_symbol(code->elf, table, i, &symbol)) != NULL; i++) {
        if (symbol.st_shndx == SHN_UNDEF)
            continue;
        bool is_function = GELF_ST_TYPE(symbol.st_info) == STT_FUNC;
        if ((name[0] == '_' && name[1] != 'Z') || g_str_has_prefix(name, "rb_"))
            g_hash_table_insert(code->addresses, (char *)name, GSIZE_TO_POINTER(symbol.st_value));
        if (is_function && GELF_ST_BIND(symbol.st_info) != STB_LOCAL)
            g_hash_table_insert(code->callees, GSIZE_TO_POINTER(symbol.st_value), (char *)name);
        if (is_function && lists_all)
            g_array_append_vals(code->functions,
                                &(struct rb_function){symbol.st_value, symbol.st_size, name}, 1);
    }
}

static void read_imports(struct rb_code *code, Elf_Scn *relocations, Elf_Scn *table) {
    GElf_Rela entry;
    for (int i = 0; gelf_getrela(elf_getdata(relocations, NULL), i, &entry) != NULL; i++) {
        GElf_Sym symbol;
        size_t index = GELF_R_SYM(entry.r_info);
        const char *name = index != 0 ? read_symbol(code->elf, table, index, &symbol) : NULL;
        if (name != NULL)
            g_hash_table_insert(code->callees, GSIZE_TO_POINTER(entry.r_offset), (char *)name);
    }
}

static uint64_t address_of(const struct rb_code *code, const char *symbol) {
    return GPOINTER_TO_SIZE(g_hash_table_lookup(code->addresses, symbol));
}

static void drop_own_functions(struct rb_code *code) {
    /* clang links ThreadSanitizer between the entry point and libracebench. */
    bool has_tsan = rb_code_defines(code, "__interceptor_malloc");
    uint64_t start = address_of(code, has_tsan ? "_start" : "rb_code_start");
    uint64_t end = address_of(code, "rb_code_end");
    code->own_start = start;
    code->own_end = end;
    /* An executable's local symbols may have been discarded. */
    if (end == 0 && rb_code_defines(code, "__tsan_read4"))
        end = UINT64_MAX;
    guint kept = 0;
    struct rb_function *functions = (struct rb_function *)code->functions->data;
    for (guint i = 0; i < code->functions->len; i++)
        if (functions[i].address < start || functions[i].address >= end)
            functions[kept++] = functions[i];
    g_array_set_size(code->functions, kept);
}

static void read_file(struct rb_code *code) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(code->elf, i, &segment) != NULL; i++)
        if (segment.p_type == PT_LOAD)
            g_array_append_val(code->segments, segment);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(code->elf, section)) != NULL;) {
        GElf_Shdr header = {0};
        gelf_getshdr(section, &header);
        if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
            read_symbols(code, section, header.sh_type == SHT_SYMTAB);
        else if (header.sh_type == SHT_RELA)
            read_imports(code, section, elf_getscn(code->elf, header.sh_link));
    }
    drop_own_functions(code);
}

const struct rb_code *rb_code_get(const char *path) {
    static GHashTable *opened;
    if (opened == NULL)
        opened = g_hash_table_new(g_str_hash, g_str_equal);
    struct rb_code *code = g_hash_table_lookup(opened, path);
    if (code != NULL)
        return code;

    code = g_new(struct rb_code, 1);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    *code = (struct rb_code){.elf = elf_begin(fd, ELF_C_READ_MMAP, NULL),
                             .segments = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr)),
                             .functions = g_array_new(FALSE, FALSE, sizeof(struct rb_function)),
                             .addresses = g_hash_table_new(g_str_hash, g_str_equal),
                             .callees = g_hash_table_new(NULL, NULL)};
    read_file(code);
    close(fd);
    g_hash_table_insert(opened, g_strdup(path), code);
    return code;
}

const GArray *rb_code_functions(const struct rb_code *code) {
    return code->functions;
}

bool rb_code_defines(const struct rb_code *code, const char *symbol) {
    return g_hash_table_contains(code->addresses, symbol);
}

bool rb_code_is_own(const struct rb_code *code, uint64_t address) {
    return address >= code->own_start && address < code->own_end;
}

static const GElf_Phdr *segment_at(const struct rb_code *code, uint64_t address) {
    for (guint i = 0; i < code->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(code->segments, GElf_Phdr, i);
        if (address - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

const uint8_t *rb_code_bytes(const struct rb_code *code, uint64_t address, uint64_t size) {
    const GElf_Phdr *segment = segment_at(code, address);
    size_t file_size = 0;
    const char *file = segment != NULL ? elf_rawfile(code->elf, &file_size) : NULL;
    if (file == NULL)
        return NULL;
    uint64_t offset = segment->p_offset + (address - segment->p_vaddr);
    return offset <= file_size && size <= file_size - offset ? (const uint8_t *)file + offset
                                                             : NULL;
}

bool rb_code_is_writable(const struct rb_code *code, uint64_t address) {
    const GElf_Phdr *segment = segment_at(code, address);
    return segment != NULL && segment->p_flags & PF_W;
}

/* If the instruction that ends at `end` is `opcode` and a distance, the address at that distance;
 * or else 0. */
static uint64_t target_of(const struct rb_code *code, uint64_t end, const char *opcode) {
    int32_t distance = 0;
    size_t size = strlen(opcode) + sizeof distance;
    const uint8_t *bytes = rb_code_bytes(code, end - size, size);
    if (bytes == NULL || memcmp(bytes, opcode, strlen(opcode)) != 0)
        return 0;
    memcpy(&distance, bytes + strlen(opcode), sizeof distance);
    return end + (uint64_t)distance;
}

const char *rb_code_callee(const struct rb_code *code, uint64_t end) {
    /* A stub of the procedure linkage table jumps through a slot, at once or after a landing pad.
     */
    static const uint64_t stub_sizes[] = {6, 10, 11};
    uint64_t target = target_of(code, end, "\xe8") ?: target_of(code, end, "\xff\x15");
    const char *name = g_hash_table_lookup(code->callees, GSIZE_TO_POINTER(target));
    for (size_t i = 0; target != 0 && name == NULL && i < G_N_ELEMENTS(stub_sizes); i++)
        name = g_hash_table_lookup(
            code->callees, GSIZE_TO_POINTER(target_of(code, target + stub_sizes[i], "\xff\x25")));
    return name;
}
