// usage: computation tree|strings|sort|search|matrix|tasks|counter|histogram|blocks
// Two threads each do that ordinary work, and share nothing but constants and counters.
#include <algorithm>
#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

namespace {

constexpr int keys = 5000;
constexpr size_t side = 160;

long tree(std::minstd_rand &random) {
    std::map<unsigned long, int> sums;
    for (int i = 0; i < 100000; i++) {
        sums[random() % keys] += i % 10;
        if (i % 3 == 0)
            sums.erase(random() % keys);
    }
    return static_cast<long>(sums.size());
}

long strings(std::minstd_rand &random) {
    std::unordered_map<std::string, int> counts;
    for (int i = 0; i < 100000; i++)
        counts["key number " + std::to_string(random() % keys) + " of many"]++;
    return static_cast<long>(counts.size());
}

long sort(std::minstd_rand &random) {
    std::vector<unsigned> numbers(200000);
    std::generate(numbers.begin(), numbers.end(), random);
    std::sort(numbers.begin(), numbers.end());
    return numbers.back();
}

long search(std::minstd_rand & /*random*/) {
    std::vector<int> numbers(100000);
    std::iota(numbers.begin(), numbers.end(), 0);
    long total = 0;
    for (int i = 0; i < 400000; i++)
        total += *std::lower_bound(numbers.begin(), numbers.end(), i / 4);
    return total;
}

long matrix(std::minstd_rand & /*random*/) {
    static const std::vector<double> factor(side * side, 1.5);
    std::vector<double> square(side * side);
    for (size_t i = 0; i < square.size(); i++) {
        double sum = 0;
        for (size_t k = 0; k < side; k++)
            sum += factor[i / side * side + k] * factor[k * side + i % side];
        square[i] = sum;
    }
    return static_cast<long>(square.back());
}

long tasks(std::minstd_rand & /*random*/) {
    long total = 0;
    std::deque<std::function<void()>> queue;
    for (int i = 0; i < 50000; i++) {
        auto input = std::make_shared<std::vector<int>>(8, i);
        queue.emplace_back(
            [input, &total] { total = std::accumulate(input->begin(), input->end(), total); });
        if (queue.size() > 16) {
            queue.front()();
            queue.pop_front();
        }
    }
    return total;
}

long counter(std::minstd_rand & /*random*/) {
    static std::atomic<long> count;
    for (int i = 0; i < 1000000; i++)
        count.fetch_add(1, std::memory_order_relaxed);
    return count;
}

long histogram(std::minstd_rand &random) {
    static std::vector<std::atomic<int>> counts(keys);
    for (int i = 0; i < 1000000; i++)
        counts[random() % keys].fetch_add(1, std::memory_order_relaxed);
    return counts[0];
}

long blocks(std::minstd_rand &random) {
    long total = 0;
    for (int i = 0; i < 500000; i++) {
        volatile int *block = new int[random() % 40 + 1];
        block[0] = 1;
        total += block[0];
        delete[] block;
    }
    return total;
}

} // namespace

int main(int argc, char **argv) {
    const std::map<std::string, long (*)(std::minstd_rand &)> ways = {
        {"tree", tree},       {"strings", strings},     {"sort", sort},
        {"search", search},   {"matrix", matrix},       {"tasks", tasks},
        {"counter", counter}, {"histogram", histogram}, {"blocks", blocks}};
    auto way = ways.find(argc > 1 ? argv[1] : "");
    if (way == ways.end())
        return 2;
    long results[2];
    auto work = [&](int index) {
        std::minstd_rand random(index + 1);
        results[index] = way->second(random);
    };
    std::thread first(work, 0), second(work, 1);
    first.join();
    second.join();
    return results[0] > 0 && results[1] > 0 ? 0 : 1;
}
