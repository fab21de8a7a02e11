#include <atomic>
#include <gtest/gtest.h>
#include <thread>

namespace {

template <typename Increment>
int count_in_two_threads(Increment increment) {
    std::atomic<int> count{0};
    std::thread other([&] { increment(count); });
    increment(count);
    other.join();
    return count;
}

TEST(Counter, LoadThenStore) {
    EXPECT_EQ(count_in_two_threads([](std::atomic<int> &count) { count = count + 1; }), 2);
}

TEST(Counter, FetchAdd) {
    EXPECT_EQ(count_in_two_threads([](std::atomic<int> &count) { count++; }), 2);
}

} // namespace
