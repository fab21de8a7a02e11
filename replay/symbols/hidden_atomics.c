#include "replay/symbols/hidden_atomics.h"

#include <Zydis/Zydis.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

struct symbols {
    Elf *elf;
    Elf_Data *table;
    size_t names;
};

static guint64 address_of(const struct symbols *symbols, const char *name) {
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols->table, i, &symbol) != NULL; i++)
        if (g_strcmp0(elf_strptr(symbols->elf, symbols->names, symbol.st_name), name) == 0)
            return symbol.st_value;
    return 0;
}

/* An exchange with memory is atomic without a prefix. */
static bool is_atomic(const ZydisDecodedInstruction *instruction) {
    return instruction->attributes & ZYDIS_ATTRIB_HAS_LOCK ||
           (instruction->mnemonic == ZYDIS_MNEMONIC_XCHG &&
            instruction->attributes & ZYDIS_ATTRIB_HAS_MODRM && instruction->raw.modrm.mod != 3);
}

static void scan_function(Elf *elf, const GElf_Sym *function, GArray *found) {
    Elf_Scn *section = elf_getscn(elf, function->st_shndx);
    const Elf_Data *code = elf_rawdata(section, NULL);
    GElf_Shdr header;
    if (code == NULL || code->d_buf == NULL || gelf_getshdr(section, &header) == NULL)
        return;
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction instruction;
    size_t at = function->st_value - header.sh_addr;
    for (size_t end = MIN(at + function->st_size, code->d_size);
         at < end && ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
                         &decoder, NULL, (const char *)code->d_buf + at, end - at, &instruction));
         at += instruction.length) {
        guint64 address = header.sh_addr + at;
        if (is_atomic(&instruction))
            g_array_append_val(found, address);
    }
}

static void scan_functions(const struct symbols *symbols, GArray *found) {
    /* clang links ThreadSanitizer between the entry point and libracebench. */
    bool has_tsan = address_of(symbols, "__interceptor_malloc") != 0;
    guint64 own_start = address_of(symbols, has_tsan ? "_start" : "rb_code_start");
    guint64 own_end = address_of(symbols, "rb_code_end");
    /* An executable's local symbols may have been discarded. */
    if (own_end == 0 && address_of(symbols, "__tsan_read4") != 0)
        return;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols->table, i, &symbol) != NULL; i++)
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
            (symbol.st_value < own_start || symbol.st_value >= own_end))
            scan_function(symbols->elf, &symbol, found);
}

GArray *rb_hidden_atomics(const char *path) {
    GArray *found = g_array_new(FALSE, FALSE, sizeof(guint64));
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return found;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) != NULL && header.sh_type == SHT_SYMTAB)
            scan_functions(&(struct symbols){elf, elf_getdata(section, NULL), header.sh_link},
                           found);
    }
    elf_end(elf);
    close(fd);
    return found;
}
