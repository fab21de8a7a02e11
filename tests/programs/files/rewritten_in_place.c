// expect: assertion
// options: --private --scheduler exhaustive
// A reader can find a file empty while it is rewritten in place, but not while it is replaced.
#include "../both.h"
#include "text.h"

#include <stdio.h>

static void save(void) {
#ifdef FIXED
    put_text("settings.new", O_CREAT, "new");
    assert(rename("settings.new", "settings") == 0);
#else
    put_text("settings", O_TRUNC, "new"); // cause
#endif
}

static void load(void) {
    assert(!has_text("settings", "")); // cause
}

int main(void) {
    put_text("settings", O_CREAT, "old");
    run_both(save, load);
}
