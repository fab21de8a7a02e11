// expect: deadlock
// options: --private
// Two threads lock two files in opposite orders. Closing a file releases its lock.
#include "../both.h"

#include <assert.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

static int lock(const char *path) {
    int file = open(path, O_RDWR | O_CREAT, 0600);
    assert(flock(file, LOCK_EX) == 0); // cause
    return file;
}

static void update(const char *first, const char *second) {
    int outer = lock(first); // cause
    close(lock(second));     // cause
    close(outer);
}

static void insert(void) {
    update("index", "table");
}

static void compact(void) {
#ifdef FIXED
    update("index", "table");
#else
    update("table", "index");
#endif
}

int main(void) {
    run_both(insert, compact);
}
