// Each mode has some bugs, which findings.c knows by their number and their names.
#include <cstdlib>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>
#include <vector>

struct Account {
    std::mutex lock;
    int balance = 0;
} accounts[2];

struct Stats {
    std::mutex hit_lock, miss_lock;
    int hits = 0, misses = 0;
} stats;

int apples, pears;
std::mutex fruit_lock;
std::shared_mutex memo_lock;
std::vector<int> items;

template <typename First, typename Second>
static void run_both(First first, Second second) {
    std::thread other(first);
    second();
    other.join();
}

static void count_fruit() {
    apples++;
    pears++;
}

static void count_fruit_with_care() {
    std::lock_guard<std::mutex> held(fruit_lock);
    apples += 2;
    pears += 2;
}

static void record() {
    {
        std::lock_guard<std::mutex> held(stats.hit_lock);
        stats.hits++;
    }
    std::lock_guard<std::mutex> held(stats.miss_lock);
    stats.misses++;
}

static void forget() {
    stats.hits = 0;
    stats.misses = 1;
}

static void pay(Account *account, Account *locked) {
    std::lock_guard<std::mutex> held(locked->lock);
    account->balance++;
}

static void fill_memo() {
    std::shared_lock<std::shared_mutex> held(memo_lock);
    apples = 1;
}

static void add_item() {
    items.push_back(1);
}

int main(int, char **argv) {
    std::string mode = argv[1];
    if (mode == "two-globals")
        run_both(count_fruit, count_fruit);
    if (mode == "one-lock-for-two-globals")
        run_both(count_fruit, count_fruit_with_care);
    if (mode == "two-locks-in-one-object")
        run_both(record, forget);
    if (mode == "wrong-lock")
        run_both([] { pay(&accounts[1], &accounts[1]); }, [] { pay(&accounts[1], &accounts[0]); });
    if (mode == "read-lock")
        run_both(fill_memo, fill_memo);
    if (mode == "vector")
        run_both(add_item, add_item);
    if (mode == "lock-elsewhere") {
        count_fruit_with_care();
        run_both(count_fruit, count_fruit);
    }
}
