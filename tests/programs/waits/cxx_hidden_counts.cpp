// expect: data-race
// flags: -std=c++20 -latomic
// Whichever thread lets go last destroys an exception, a facet or a shared object, ordered by
// counts inside libstdc++. The faulty twin has both handlers write to the one exception.
#include <atomic>
#include <cassert>
#include <cstring>
#include <locale>
#include <memory>
#include <mutex>
#include <pthread.h>
#include <sstream>
#include <stdexcept>
#include <thread>
#include <vector>

struct Failure : std::runtime_error {
    Failure() : std::runtime_error("a message that its copies share") {}
    ~Failure() override {
        codes.assign(2, 0);
    }
    std::vector<int> codes{1, 2};
};

struct Comma : std::numpunct<char> {
    ~Comma() override {
        mark = 0;
    }
    char do_decimal_point() const override {
        return mark;
    }
    char mark = ',';
};

static void handle(std::exception_ptr failure, const std::runtime_error &copy) {
    assert(std::strlen(copy.what()) > 9);
    try {
        std::rethrow_exception(std::move(failure));
    } catch (Failure &caught) {
        assert(caught.codes[1] == 2);
#ifndef FIXED
        caught.codes[0]++; // cause
#endif
    }
}

static void print(const std::locale &locale, const std::weak_ptr<int> &weak) {
    std::ostringstream text;
    text.imbue(locale);
    text << 1.5;
    assert(text.str() == "1,5" && std::use_facet<Comma>(locale).mark == ',');
    if (auto shared = weak.lock())
        assert(*shared == 3);
}

static void initialise_twice() {
    static std::once_flag once;
    static int tries, static_tries;
    for (;;) {
        try {
            std::call_once(once, [] { tries++ ? void() : throw 0; });
            static const int value = static_tries++ ? 5 : throw 0;
            assert(value == 5 && tries == 2);
            return;
        } catch (int) {
        }
    }
}

struct Pair {
    int *data;
    long version;
};
struct Wide {
    int *data;
    long padding[4];
};
static std::atomic<Pair> pair;
static std::atomic<Wide> wide;
static int cleanups;

static void *publish_and_exit(void *) {
    struct Guard {
        ~Guard() {
            cleanups++;
        }
    } guard;
    pthread_cleanup_push([](void *) { cleanups++; }, nullptr);
    pair.store({new int(1), 1}, std::memory_order_release);
    Wide expected{};
    assert(wide.compare_exchange_strong(expected, {new int(2), {}}));
    pthread_exit(&cleanups);
    pthread_cleanup_pop(0);
}

int main() {
    std::vector<std::jthread> threads;
    {
        std::exception_ptr failure = std::make_exception_ptr(Failure());
        std::runtime_error original("a message that its copies share");
        std::locale locale(std::locale::classic(), new Comma);
        auto shared = std::make_shared<int>(3);
        for (int i = 0; i < 2; i++) {
            threads.emplace_back(handle, failure, original);
            threads.emplace_back(print, locale, std::weak_ptr(shared));
        }
    }
    threads.clear();
    threads.emplace_back(initialise_twice);
    initialise_twice();

    pthread_t thread;
    void *result;
    pthread_create(&thread, nullptr, publish_and_exit, nullptr);
    if (Pair seen = pair.load(std::memory_order_acquire); seen.data)
        assert(*seen.data == 1);
    while (!wide.load().data) {
    }
    assert(*wide.exchange({}).data == 2);
    pthread_join(thread, &result);
    assert(result == &cleanups && cleanups == 2);
}
