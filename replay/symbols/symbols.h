/* Turns the sites and addresses of one process into functions, lines and variables. */
#ifndef RB_REPLAY_SYMBOLS_SYMBOLS_H
#define RB_REPLAY_SYMBOLS_SYMBOLS_H

#include "replay/base/notes.h"
#include "replay/symbols/frame.h"
#include "scheduler/protocol.h"

struct rb_symbols;

/* Counted references. What has been read from a file is kept until the command ends. */
struct rb_symbols *rb_symbols_new(void);
struct rb_symbols *rb_symbols_ref(struct rb_symbols *symbols);
void rb_symbols_unref(struct rb_symbols *symbols);

/* Takes the body of a MODULE reply. */
void rb_symbols_add_module(struct rb_symbols *symbols, const struct rb_module_reply *module);

/* The stack of `count` sites, innermost first, with a frame for each inlined call too. The caller
 * owns it. */
GPtrArray *rb_symbols_stack(struct rb_symbols *symbols, const rb_site *sites, size_t count);

/* The frame that rb_stack_location picks for one site. It lives until the command ends. */
const struct rb_frame *rb_symbols_location(struct rb_symbols *symbols, rb_site site);

/* The library function that is called at `site`, such as "memset", or NULL. It lives as long. */
const char *rb_symbols_call(struct rb_symbols *symbols, rb_site site);

struct rb_global {
    const char *name; /* these two live until the command ends */
    const char *module;
    uint64_t offset; /* of the address within it */
    uint64_t size;
    struct rb_debug_file *file;
    uint64_t start; /* as that file counts */
};

/* The smallest part of it that holds `size` bytes from the address, as "accounts[1].lock".
 * Interned. */
const char *rb_name_within(const struct rb_global *global, uint64_t size);

/* Whether a global or static variable lies at `address`. */
bool rb_symbols_global(struct rb_symbols *symbols, uint64_t address, struct rb_global *global);

/* Whether it is read-only data of a file, such as a string literal. */
bool rb_symbols_is_constant(struct rb_symbols *symbols, uint64_t address);

/* The build ids of the executable and of the instrumented libraries, joined by '+'. The caller
 * frees it. */
char *rb_symbols_build_id(struct rb_symbols *symbols);

/* Adds what no hook sees in the instrumented files, and the other libraries that use threads. */
void rb_symbols_add_unseen(const struct rb_symbols *symbols, struct rb_notes *notes);

#endif
