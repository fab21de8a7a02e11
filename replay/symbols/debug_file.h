/* One ELF file's symbols and DWARF, through libdw. Addresses are as the file counts them. */
#ifndef RB_REPLAY_SYMBOLS_DEBUG_FILE_H
#define RB_REPLAY_SYMBOLS_DEBUG_FILE_H

#include "replay/symbols/symbols.h"

struct rb_debug_file;

/* Opened once, and kept until the command ends. One that cannot be read still gives frames, with a
 * module and an offset only. */
struct rb_debug_file *rb_debug_file_get(const char *path, bool instrumented);

/* At least one frame: one for each inlined call, then the function's own. The file owns them. */
const GPtrArray *rb_debug_file_frames(struct rb_debug_file *file, uint32_t address);

bool rb_debug_file_global(struct rb_debug_file *file, uint64_t address, struct rb_global *global);

/* Interned; NULL for NULL. */
const char *rb_demangle(const char *name);

/* In hex: the linker's build id, or a hash of the file if it has none. The caller frees it. */
char *rb_debug_file_build_id(struct rb_debug_file *file);

#endif
