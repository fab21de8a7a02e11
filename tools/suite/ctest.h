/* The tests of a CMake build folder, as ctest would run them. */
#ifndef RB_SUITE_CTEST_H
#define RB_SUITE_CTEST_H

#include "tools/suite/fixtures.h"

/* Adds each to `tests` (struct rb_test), or to `fixtures` if it sets one up or cleans one away. */
bool rb_read_ctest(const char *folder, GPtrArray *tests, struct rb_fixtures *fixtures,
                   GError **error);

#endif
