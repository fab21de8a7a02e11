// expect: assertion
// Two threads see that a folder is missing, and the slower one takes EEXIST for a failure. The
// test has a temporary folder of its own, and so does without --private.
#include "../both.h"

#include <assert.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char root[] = "cache-XXXXXX", path[64];
static atomic_int failures;

static void ensure_folder(void) {
    struct stat status;
    if (stat(path, &status) == 0 || mkdir(path, 0700) == 0) // cause
        return;
#ifdef FIXED
    if (errno == EEXIST)
        return;
#endif
    failures++;
}

int main(void) {
    assert(mkdtemp(root));
    snprintf(path, sizeof path, "%s/logs", root);
    run_both(ensure_folder, ensure_folder);
    rmdir(path);
    rmdir(root);
    assert(failures == 0);
}
