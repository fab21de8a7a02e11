/* Runs the search that the options describe. */
#ifndef RB_CLI_SEARCH_RUN_H
#define RB_CLI_SEARCH_RUN_H

#include "tools/cli/search_options.h"

/* Sets the search's deadline to now plus an equal share, among `runs`, of the time that is left
 * since `start_us`. */
void rb_search_options_share_time(struct rb_search_options *options, gint64 start_us, guint runs);

/* Explores one program as the options say. */
struct rb_report *rb_search_options_run(const struct rb_search_options *options,
                                        const struct rb_program *program);

#endif
