#include "replay/base/remove_tree.h"
#include "tests/support/support.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Modes do not hold back the superuser, so it becomes someone else in a folder of that one's. */
static void enter(void) {
    enum { NOBODY = 65534 };
    rb_test_enter();
    if (geteuid() == 0)
        cr_assert(chown(".", NOBODY, NOBODY) == 0 && seteuid(NOBODY) == 0);
}

static void leave(void) {
    cr_assert_eq(seteuid(getuid()), 0);
    rb_test_leave();
}

TestSuite(remove_tree, .init = enter, .fini = leave);

Test(remove_tree, no_mode_or_depth_keeps_a_folder) {
    cr_assert_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){256, 256}), 0);
    int parent = open(".", O_RDONLY);
    for (int depth = 0; depth < 1000; depth++) {
        cr_assert_eq(mkdirat(parent, "folder", 0700), 0);
        int folder = openat(parent, "folder", O_RDONLY);
        if (depth > 0)
            fchmod(parent, depth % 2 == 0 ? 0 : 0500);
        close(parent);
        parent = folder;
    }
    close(parent);
    rb_remove_tree("folder");
    cr_assert_neq(access("folder", F_OK), 0);
}

Test(remove_tree, links_are_not_followed) {
    cr_assert(mkdir("tree", 0700) == 0 && mkdir("kept", 0700) == 0 && mkdir("kept/in", 0700) == 0);
    cr_assert(symlink("../kept", "tree/link") == 0 && symlink("kept", "link") == 0);
    rb_remove_tree("tree");
    rb_remove_tree("link");
    cr_assert(access("tree", F_OK) != 0 && access("link", F_OK) != 0);
    cr_assert_eq(access("kept/in", F_OK), 0);
}
