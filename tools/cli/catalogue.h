/* What this installation has: its schedulers, and the scenarios under lib/racebench/scenarios. */
#ifndef RB_CLI_CATALOGUE_H
#define RB_CLI_CATALOGUE_H

#include "replay/base/error.h"

#include <stdint.h>

struct rb_scheduler {
    const char *name;
    const char *summary;
};

/* Ends with a NULL name. */
extern const struct rb_scheduler rb_schedulers[];

bool rb_is_scheduler(const char *name);

/* The sets of kinds are those of its scenario.json. */
struct rb_variant_info {
    char *name;
    char *summary;
    uint32_t expect;
    uint32_t allow;
    uint32_t expect_tsan;
};

struct rb_scenario_info {
    char *name;
    char *summary;
    bool polls;          /* its workers do, as in rt_options */
    GPtrArray *variants; /* struct rb_variant_info */
};

/* Returns the scenarios (struct rb_scenario_info) by name; none, if they were not built. */
GPtrArray *rb_load_scenarios(GError **error);

/* The same for the one scenario in that folder, which is also its name. */
GPtrArray *rb_load_scenario_in(const char *folder, GError **error);

#endif
