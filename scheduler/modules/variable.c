/* Where a global variable begins, by the symbol table in its file. */
#include "scheduler/base/lifetime.h"
#include "scheduler/base/system.h"
#include "scheduler/modules/module.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* A variable, or a gap between those that have names. */
struct span {
    struct rb_extent bytes;
    bool is_named;
};

/* The latest answers, in stable addresses. Shared, since every schedule asks the same. */
static struct answers {
    size_t count;
    struct span spans[256];
} * answers;

void rb_variables_init(void) {
    answers = rb_reserve_shared(sizeof *answers);
}

static struct span search(const char *file, uintptr_t offset, struct span gap) {
    const ElfW(Ehdr) *header = (const void *)file;
    const ElfW(Shdr) *section = (const void *)(file + header->e_shoff);
    for (size_t left = header->e_shnum; left > 0; left--, section++) {
        const ElfW(Sym) *symbols = (const void *)(file + section->sh_offset);
        size_t count = section->sh_type == SHT_SYMTAB ? section->sh_size / sizeof *symbols : 0;
        for (const ElfW(Sym) *symbol = symbols; symbol < symbols + count; symbol++) {
            struct rb_extent bytes = {symbol->st_value, symbol->st_value + symbol->st_size};
            if (ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT)
                continue;
            if (bytes.end <= offset)
                gap.bytes.start = RB_MAX(gap.bytes.start, bytes.end);
            else if (offset < bytes.start)
                gap.bytes.end = RB_MIN(gap.bytes.end, bytes.start);
            else
                return (struct span){bytes, true};
        }
    }
    return gap;
}

static struct span look_up(const struct rb_module *module, uintptr_t offset) {
    struct span span = {{0, module->elf.size}, false};
    long fd = rb_syscall(SYS_openat, AT_FDCWD, module->path, O_RDONLY);
    long size = rb_syscall(SYS_lseek, fd, 0, SEEK_END);
    long file = rb_syscall(SYS_mmap, 0, size, PROT_READ, MAP_PRIVATE, fd);
    rb_syscall(SYS_close, fd);
    if (file > 0) {
        span = search((const char *)file, offset, span);
        rb_syscall(SYS_munmap, file, size);
    }
    return span;
}

uint64_t rb_variable_holding(uintptr_t address) {
    uint64_t stable = rb_stable_address(address);
    for (size_t i = 0; i < RB_MIN(answers->count, RB_COUNT(answers->spans)); i++)
        if (stable >= answers->spans[i].bytes.start && stable < answers->spans[i].bytes.end)
            return answers->spans[i].is_named ? answers->spans[i].bytes.start : stable;
    const struct rb_module *module = rb_module_holding(address);
    if (!module)
        return stable;
    uintptr_t offset = address - module->elf.bias;
    struct span span = look_up(module, offset);
    span.bytes.start += stable - offset;
    span.bytes.end += stable - offset;
    answers->spans[answers->count++ % RB_COUNT(answers->spans)] = span;
    return span.is_named ? span.bytes.start : stable;
}
