// A race inside the standard library, reached through an inlined method.
#include <thread>
#include <vector>

namespace shop {

struct Shelf {
    std::vector<int> items;

    __attribute__((always_inline)) void put(int item) {
        items.push_back(item);
    }
};

Shelf shelf;

__attribute__((noinline)) void restock(int item) {
    shelf.put(item);
}

} // namespace shop

int main() {
    shop::shelf.items.reserve(2);
    std::thread other(shop::restock, 1);
    shop::restock(2);
    other.join();
}
