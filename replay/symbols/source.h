/* The text of the program's source files, where this machine has them. */
#ifndef RB_REPLAY_SYMBOLS_SOURCE_H
#define RB_REPLAY_SYMBOLS_SOURCE_H

#include "replay/symbols/frame.h"

/* A line of the file at `path`, an interned string or NULL, without its line ending. Returns NULL
 * if there is no such line. The text lives until the command ends. */
const char *rb_source_line(const char *path, uint32_t line);

/* The frame's line without its indentation; "" if it is not at hand. */
const char *rb_source_of(const struct rb_frame *frame);

/* Whether it is a header of the system's, the compiler's or racebench's. */
bool rb_is_system_source(const char *path);

#endif
