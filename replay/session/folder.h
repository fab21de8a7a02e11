/* The folder that one process of a program has to itself, for its input and its private files. */
#ifndef RB_REPLAY_SESSION_FOLDER_H
#define RB_REPLAY_SESSION_FOLDER_H

#include "replay/base/scratch.h"
#include "replay/trace/program.h"
#include "scheduler/protocol.h"

bool rb_needs_folder(const struct rb_program *program, const struct rb_config *config);

/* Makes the folder in `scratch`, puts the program's input there, and tells `config` of both. */
bool rb_make_folder(struct rb_scratch *scratch, const struct rb_program *program,
                    struct rb_config *config, GError **error);

#endif
