/* The machine code of one ELF file, and what it calls. Addresses are as the file counts them. */
#ifndef RB_REPLAY_SYMBOLS_CODE_H
#define RB_REPLAY_SYMBOLS_CODE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct rb_function {
    uint64_t address;
    uint64_t size;
    const char *symbol;
};

struct rb_code;

/* Read once, and kept until the command ends. One that cannot be read has no functions. */
const struct rb_code *rb_code_get(const char *path);

/* Those of its symbol table (struct rb_function), but for racebench's and ThreadSanitizer's own. */
const GArray *rb_code_functions(const struct rb_code *code);
/* For C symbols that begin with "_" or "rb_". */
bool rb_code_defines(const struct rb_code *code, const char *symbol);

/* Whether the address lies in racebench's own code, or ThreadSanitizer's. */
bool rb_code_is_own(const struct rb_code *code, uint64_t address);

/* NULL unless the file holds all these bytes. */
const uint8_t *rb_code_bytes(const struct rb_code *code, uint64_t address, uint64_t size);
bool rb_code_is_writable(const struct rb_code *code, uint64_t address);

/* The global symbol that is called by the instruction which ends at `end`, or NULL. */
const char *rb_code_callee(const struct rb_code *code, uint64_t end);

#endif
