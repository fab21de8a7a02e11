// expect: deadlock
// options: --private
// Each side first opens the FIFO that it reads, and so waits for the other to open it too.
#include "../both.h"

#include <assert.h>
#include <fcntl.h>
#include <sys/stat.h>

static void serve(void) {
    assert(open("requests", O_RDONLY) >= 0 && open("replies", O_WRONLY) >= 0); // cause
}

static void ask(void) {
#ifdef FIXED
    assert(open("requests", O_WRONLY) >= 0 && open("replies", O_RDONLY) >= 0);
#else
    assert(open("replies", O_RDONLY) >= 0 && open("requests", O_WRONLY) >= 0); // cause
#endif
}

int main(void) {
    assert(mkfifo("requests", 0600) == 0 && mkfifo("replies", 0600) == 0);
    run_both(serve, ask);
}
