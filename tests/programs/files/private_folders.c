// options: --private
// forks: chdir
// A folder lists what this schedule has made and removed in it, and the next schedule finds it as
// it was at the snapshot. With an argument, the folders exist before the run.
#include "../both.h"
#include "text.h"

#include <racebench/racebench.h>

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>

/* Each name is one letter. */
static bool lists(const char *path, const char *names) {
    DIR *folder = opendir(path);
    assert(folder);
    size_t count = 0;
    bool is_known = true;
    for (struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] == '.')
            continue;
        is_known &= strchr(names, entry->d_name[0]) != NULL;
        count++;
    }
    closedir(folder);
    return is_known && count == strlen(names);
}

static void edit(void) {
    assert(lists("kept", "ab") && unlink("kept/a") == 0);
    put_text("kept/b", O_APPEND, "2");
    put_text("kept/c", O_CREAT | O_EXCL, "3");
    assert(lists("kept", "bc") && rename("kept", "moved") == 0);
    assert(is_missing("kept/b") && lists("moved", "bc") && has_text("moved/b", "12"));
}

static void clear(void) {
    assert(rmdir("cleared") == -1 && errno == ENOTEMPTY);
    assert(unlink("cleared/d") == 0 && rmdir("cleared") == 0 && is_missing("cleared"));
    assert(mkdir("cleared", 0700) == 0 && lists("cleared", "") && is_missing("cleared/d"));
}

int main(int argc, char **argv) {
    if (argc == 1) {
        mkdir("kept", 0700);
        mkdir("cleared", 0700);
        put_text("kept/a", O_CREAT, "1");
        put_text("kept/b", O_CREAT, "1");
        put_text("cleared/d", O_CREAT, "1");
    }
    rb_snapshot();
    run_both(edit, clear);
    assert(chdir("moved") == 0 && has_text("c", "3") && lists("../cleared", ""));
}
