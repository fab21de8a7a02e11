// Two threads add to a catalogue that is a static local, and throw and catch on the way. Only the
// fixed twin locks. An exit handler reads what they wrote.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>

struct Catalogue {
    std::mutex lock;
    std::string title = std::string(100, 't');
    char newest[64] = "";
};

static Catalogue &catalogue() {
    static auto *made = new Catalogue;
    return *made;
}

static void add(const std::shared_ptr<std::string> &entry) {
    static std::once_flag once;
    static int base;
    std::call_once(once, [] { base = static_cast<int>(catalogue().title.size()); });
    try {
        throw std::runtime_error(*entry);
    } catch (const std::runtime_error &) {
        if (base != 100)
            std::abort();
    }
#ifdef FIXED
    std::lock_guard<std::mutex> held(catalogue().lock);
#endif
    std::memcpy(catalogue().newest, entry->c_str(), entry->size() + 1); // races
}

int main() {
    std::atexit([] { std::printf("newest: %s\n", catalogue().newest); });
    auto entry = std::make_shared<std::string>(40, 'e');
    // Copied first: a copy made after one thread had let go would order the two.
    auto copy = entry;
    std::thread first(add, std::move(entry)), second(add, std::move(copy));
    first.join();
    second.join();
}
