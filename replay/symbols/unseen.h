/* What an instrumented file does behind the hooks' back, as its machine code shows. */
#ifndef RB_REPLAY_SYMBOLS_UNSEEN_H
#define RB_REPLAY_SYMBOLS_UNSEEN_H

#include "replay/base/notes.h"

/* Read once, and kept until the command ends. */
const struct rb_notes *rb_unseen_in(const char *path);

#endif
