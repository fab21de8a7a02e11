/* Exit statuses, and the one way in which the command's code fails.
 *
 * A function that can fail takes a GError ** last and returns false or NULL. The error's code is
 * the exit status, and its message is one line that names the thing, the cause and the way out. */
#ifndef RB_REPLAY_BASE_ERROR_H
#define RB_REPLAY_BASE_ERROR_H

#include <glib.h>
#include <stdbool.h>

enum rb_status {
    RB_STATUS_CLEAN = 0,     /* nothing found, or the job is done */
    RB_STATUS_FOUND = 1,     /* something found, or an expectation missed */
    RB_STATUS_BAD_INPUT = 2, /* wrong usage or bad input */
    RB_STATUS_UNABLE = 3     /* could not do the job */
};

/* Sets *error, unless `error` is NULL, and returns false. */
bool rb_fail(GError **error, enum rb_status status, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Prints "racebench: " and one line on standard error, with control characters escaped. */
void rb_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif
