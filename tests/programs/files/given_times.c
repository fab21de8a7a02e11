// Times that the program gives a file stay, and the one that it leaves out is not touched.
#include "../both.h"

#include <assert.h>
#include <stdio.h>
#include <sys/stat.h>

int main(void) {
    struct stat made, given, touched;
    int file = fileno(tmpfile());
    assert(fstat(file, &made) == 0);
    run_both(idle, idle);
    assert(futimens(file, (struct timespec[]){{.tv_sec = 1000}, {.tv_nsec = UTIME_OMIT}}) == 0);
    assert(fstat(file, &given) == 0 && given.st_atime == 1000);
    assert(given.st_mtim.tv_nsec == made.st_mtim.tv_nsec);
    assert(futimens(file, NULL) == 0 && fstat(file, &touched) == 0);
    assert(touched.st_atime == touched.st_mtime && touched.st_atime >= made.st_mtime);
}
