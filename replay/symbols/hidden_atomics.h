/* Atomic instructions in an instrumented file. The compiler has turned every atomic that it knows
 * into a call, so those that remain are inline assembly or prebuilt code, which no hook sees. */
#ifndef RB_REPLAY_SYMBOLS_HIDDEN_ATOMICS_H
#define RB_REPLAY_SYMBOLS_HIDDEN_ATOMICS_H

#include <glib.h>

/* Their addresses (guint64) as the ELF file counts them, outside libracebench's own code. There are
 * none if the file has no symbol table. The caller frees the array. */
GArray *rb_hidden_atomics(const char *path);

#endif
