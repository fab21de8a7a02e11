// expect: data-race
// allow: use-after-free double-free heap-overflow crash
// seeds: 50
// Two threads write to one string stream. They also share std::cout, which is allowed.
#include "../both.h"

#include <iostream>
#include <sstream>

static std::ostringstream entries;

static void enter() {
    entries << 42; // cause
}

static void print() {
    std::cout << "entry " << 1.5 << std::endl;
}

int main() {
    run_racing(enter, enter);
    run_both(print, print);
}
