#include "count.h"

#include <cstdlib>
#include <gtest/gtest.h>
#include <stdexcept>

namespace {

TEST(Counter, LoadThenStore) {
    EXPECT_EQ(count_twice(load_then_store), 2) << "an update is lost";
}

TEST(Counter, FetchAdd) {
    EXPECT_EQ(count_twice(fetch_add), 2);
}

TEST(Counter, AlwaysWrong) {
    ASSERT_EQ(count_twice(fetch_add), 3);
}

TEST(Counter, Throws) {
    if (count_twice(load_then_store) != 2)
        throw std::runtime_error("nobody expects this");
}

TEST(Counter, OneThread) {
    int count = 0;
    fetch_add(&count);
    EXPECT_EQ(count, 1);
}

TEST(Counter, Skips) {
    GTEST_SKIP();
}

TEST(Counter, DISABLED_Aborts) {
    std::abort();
}

TEST(CounterDeathTest, Aborts) {
    EXPECT_EQ(count_twice(fetch_add), 2);
    EXPECT_DEATH(std::abort(), "");
}

class Repeated : public testing::TestWithParam<int> {};

TEST_P(Repeated, FetchAdd) {
    for (int i = 0; i < GetParam(); i++)
        EXPECT_EQ(count_twice(fetch_add), 2);
}

INSTANTIATE_TEST_SUITE_P(Few, Repeated, testing::Values(0, 2));

} // namespace
