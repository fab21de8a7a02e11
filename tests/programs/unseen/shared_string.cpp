// expect: data-race
// allow: use-after-free double-free heap-overflow crash
// seeds: 50
// Two threads assign and append to one std::string. Before C++20 those members are in libstdc++.so.
#include "../both.h"

#include <string>

static std::string status;
static const std::string text(40, 'a');

static void report() {
    status = text;         // cause
    status.append("done"); // cause
}

int main() {
    run_racing(report, report);
}