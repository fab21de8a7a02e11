#ifndef RB_TESTS_TOOLS_SAME_H
#define RB_TESTS_TOOLS_SAME_H

#include "tests/support/support.h"

/* However a run is divided, these must not change. A trace's name is a hash of its schedule. */
static inline void assert_same_result(const json_t *report, const json_t *other) {
    static const char *const fields[] = {"digest", "schedules", "failing",  "events",
                                         "kinds",  "findings",  "coverage", "ending"};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        cr_assert(json_equal(rb_test_at(report, fields[i]), rb_test_at(other, fields[i])),
                  "the reports differ in \"%s\"", fields[i]);
}

#endif
