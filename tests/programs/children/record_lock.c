// options: --private
// forks: start a child
// A record lock is the process's: a child does not inherit it, and waits for it, while the parent's
// other threads do not.
#include "child.h"

#include <errno.h>
#include <fcntl.h>

static int table, tried[2];

static int set_lock(int command, short type, off_t record) {
    return fcntl(table, command, &(struct flock){.l_type = type, .l_start = record, .l_len = 1});
}

static void read_record(void) {
    char byte;
    struct flock holder = {.l_type = F_RDLCK, .l_len = 1};
    assert(fcntl(table, F_GETLK, &holder) == 0 && holder.l_type == F_WRLCK);
    assert(holder.l_pid == getppid());
    assert(set_lock(F_SETLK, F_RDLCK, 0) == -1 && (errno == EAGAIN || errno == EACCES));
    assert(set_lock(F_SETLK, F_WRLCK, 1) == 0 && write(tried[1], "x", 1) == 1);
    assert(set_lock(F_SETLKW, F_RDLCK, 0) == 0 && pread(table, &byte, 1, 0) == 1 && byte == 'r');
}

static void write_record(void) {
    char byte;
    assert(set_lock(F_SETLKW, F_WRLCK, 0) == 0 && read(tried[0], &byte, 1) == 1);
    assert(pwrite(table, "r", 1, 0) == 1 && set_lock(F_SETLK, F_UNLCK, 0) == 0);
}

int main(void) {
    table = open("table", O_RDWR | O_CREAT | O_TRUNC, 0600);
    assert(pipe(tried) == 0 && set_lock(F_SETLK, F_WRLCK, 0) == 0);
    pid_t child = start_child(read_record);
    close(tried[1]);
    run_both(write_record, idle);
    assert(status_of(child) == 0 && set_lock(F_SETLK, F_WRLCK, 1) == 0);
}
