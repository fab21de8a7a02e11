/* The subcommands, one a file. Each gets the arguments from its own name on, and returns the exit
 * status. If it sets *error, main prints that and exits with its code instead. */
#ifndef RB_CLI_COMMANDS_H
#define RB_CLI_COMMANDS_H

#include "replay/base/error.h"

typedef enum rb_status rb_command(int argc, char **argv, GError **error);

rb_command rb_command_list;
rb_command rb_command_scenario;
rb_command rb_command_cc;
rb_command rb_command_cxx;
rb_command rb_command_run;
rb_command rb_command_test;
rb_command rb_command_model;
rb_command rb_command_replay;
rb_command rb_command_shrink;
rb_command rb_command_explain;
rb_command rb_command_merge;
rb_command rb_command_doctor;

#endif
