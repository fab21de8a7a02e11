/* --json, --junit and --sarif, and the end of every command that has reports to give. */
#ifndef RB_CLI_OUTPUT_H
#define RB_CLI_OUTPUT_H

#include "tools/report/suite.h"

#include <argp.h>

struct rb_output_options {
    bool json;
    bool all;
    const char *junit; /* each is a path, or NULL */
    const char *sarif;
};

/* A child parser whose input is a zeroed rb_output_options. */
extern const struct argp rb_output_argp;

/* Prints one report, or a table if they are judged variants, and returns the exit status. */
enum rb_status rb_output_reports(const GPtrArray *reports, const struct rb_output_options *options,
                                 GError **error);

enum rb_status rb_output_suite(const struct rb_suite_report *suite,
                               const struct rb_output_options *options, GError **error);

#endif
