/* What the functions and locks that compilers make of OpenMP's constructs are called in reports. */
#ifndef RB_REPLAY_SYMBOLS_OPENMP_H
#define RB_REPLAY_SYMBOLS_OPENMP_H

#include "replay/symbols/frame.h"

/* Whether a compiler has made this function of a region's body. It may be NULL. */
bool rb_is_outlined(const char *function);

/* "OpenMP region at solve.c:41", given the frame of that function's first instruction. Interned. */
const char *rb_name_region(const struct rb_frame *entry);
bool rb_is_region(const char *function);

/* "critical(queue)" for the variable of that critical section, and any other name as it is. */
const char *rb_name_critical(const char *variable);

#endif
