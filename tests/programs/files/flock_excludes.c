// Each thread has its own description of a lock file, so flock keeps them apart. The count is
// atomic because no standard says that flock orders memory. The file has no name to leave behind.
#include "../both.h"

#include <assert.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

static int files[2];
static atomic_int commits;

static void commit(int file) {
    assert(flock(file, LOCK_EX) == 0);
    atomic_store(&commits, atomic_load(&commits) + 1);
    assert(flock(file, LOCK_UN) == 0);
}

static void commit_first(void) {
    commit(files[0]);
}

static void commit_second(void) {
    commit(files[1]);
}

int main(void) {
    char path[] = "lock-XXXXXX";
    files[0] = mkstemp(path);
    files[1] = open(path, O_RDWR);
    unlink(path);
    run_both(commit_first, commit_second);
    assert(commits == 2);
}
