// The test removes all that it makes, so with one job every schedule passes without --private.
#include "../both.h"

#include <assert.h>
#include <fcntl.h>
#include <unistd.h>

int main(void) {
    int lock = open("db.lock", O_CREAT | O_EXCL | O_RDWR, 0600);
    assert(lock >= 0 && fdatasync(lock) == 0);
    run_both(idle, idle);
    close(lock);
    unlink("db.lock");
}
