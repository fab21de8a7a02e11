// expect: assertion
// options: --private --scheduler exhaustive
// One thread removes a file that another looks for under a second name.
#include "../both.h"
#include "text.h"

#include <sys/stat.h>

static void remove_file(void) {
    unlink("folder/file"); // cause
}

static void look_through_link(void) {
    assert(!is_missing("link/file")); // cause
}

int main(void) {
    mkdir("folder", 0700);
    put_text("folder/file", O_CREAT, "");
    assert(symlink("folder", "link") == 0);
    run_racing(look_through_link, remove_file);
}
