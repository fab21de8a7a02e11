/* Files: read within a limit, written whole or not at all, and found in the installation. */
#ifndef RB_REPLAY_BASE_FILE_H
#define RB_REPLAY_BASE_FILE_H

#include "replay/base/error.h"

/* Reads a file or a pipe, without its byte order mark. More than `limit_mib` MiB is bad input.
 * `what` names the file in messages: "trace". The caller frees the result. */
GString *rb_read_file(const char *path, const char *what, size_t limit_mib, GError **error);

/* The same, but every byte is kept, and "-" is standard input. */
GBytes *rb_read_exactly(const char *path, const char *what, size_t limit_mib, GError **error);

/* Makes the folder if it is missing, then replaces the file in one step. */
bool rb_write_file(const char *path, const char *data, size_t size, GError **error);

/* Fail with RB_STATUS_BAD_INPUT unless rb_write_file could write in that folder, or that file. They
 * leave nothing behind. `option` is the one that the message tells the user to change. */
bool rb_check_writable_folder(const char *folder, const char *option, GError **error);
bool rb_check_writable_file(const char *path, const char *option, GError **error);

/* `relative` under the folder that holds bin/racebench, as in "lib/racebench" or "include". The
 * caller frees it. */
char *rb_installed_path(const char *relative);

#endif
