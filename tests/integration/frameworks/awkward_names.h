/* Cases whose names mean something to a filter, a shell or CMake. Catch2 and doctest spell their
 * macros alike. A careless filter for the second would select the third too. */
#ifndef TESTS_INTEGRATION_FRAMEWORKS_AWKWARD_NAMES_H
#define TESTS_INTEGRATION_FRAMEWORKS_AWKWARD_NAMES_H

#include "count.h"

TEST_CASE("loses [1], \"or\" 2; $(more) \\ <*>") {
    CHECK(count_twice(load_then_store) == 2);
}

TEST_CASE("-adds*") {
    REQUIRE(count_twice(fetch_add) == 2);
}

TEST_CASE("-adds nothing") {
    FAIL("in any order");
}

TEST_CASE("~ünïcode, alone") {
    int count = 0;
    fetch_add(&count);
    CHECK(count == 1);
}

#endif
