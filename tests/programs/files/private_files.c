// options: --private
// Every schedule finds the files as they were at the snapshot, though it changes, renames and
// removes them. With an argument, they exist before the run.
#include "../both.h"
#include "text.h"

#include <racebench/racebench.h>

#include <stdio.h>
#include <sys/stat.h>

static void change(void) {
    struct stat status;
    assert(has_text("changed", "one") && stat("changed", &status) == 0);
    assert(status.st_size == 3 && status.st_mode & S_IWUSR);
    put_text("changed", O_APPEND, " more");
    assert(has_text("changed", "one more"));
    assert(truncate("changed", 1) == 0 && chmod("changed", 0400) == 0 && has_text("changed", "o"));
}

static void move(void) {
    assert(is_missing("target") && rename("renamed", "target") == 0);
    assert(is_missing("renamed") && has_text("target", "two"));
    assert(has_text("removed", "three") && unlink("removed") == 0 && is_missing("removed"));
    put_text("removed", O_CREAT | O_EXCL, "again");
    assert(symlink("removed", "link") == 0 && has_text("link", "again"));
}

int main(int argc, char **argv) {
    if (argc == 1) {
        put_text("changed", O_CREAT | O_TRUNC, "one");
        put_text("renamed", O_CREAT | O_TRUNC, "two");
        put_text("removed", O_CREAT | O_TRUNC, "three");
    }
    rb_snapshot();
    run_both(change, move);
}
