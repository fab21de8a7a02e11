/* The command replays schedules while its workers go on. A program that tidies up after itself
 * passes with one job, and a replay beside that job must not make it fail. So the two take turns at
 * the files, by a lock on the executable: jobs share it, and a replay has it alone. */
#include "scheduler/base/lifetime.h"
#include "scheduler/intercept/files/files.h"
#include "scheduler/intercept/files/view.h"

#include <sys/file.h>

static char *shared_file;
static RB_TRAVELS enum { NOT_SHARING, AS_JOB, AS_REPLAY, HAS_TURN } standing;
static int lock;

void rb_files_init(void) {
    shared_file = rb_reserve_shared(RB_PATH_SIZE);
    rb_view_init();
}

const char *rb_shared_file(void) {
    return shared_file && *shared_file ? shared_file : NULL;
}

static void take_turn(void) {
    if (standing != AS_JOB && standing != AS_REPLAY)
        return;
    int kind = standing == AS_REPLAY ? LOCK_EX : LOCK_SH;
    standing = HAS_TURN;
    long fd = rb_syscall(SYS_openat, AT_FDCWD, "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    lock = rb_private_fd(fd);
    if (rb_syscall(SYS_flock, lock, kind | LOCK_NB) != -EAGAIN)
        return;
    rb_schedule_stop_clock();
    rb_syscall(SYS_flock, lock, kind);
    rb_schedule_start_clock();
}

void rb_note_shared_file(const char *path) {
    if (standing != NOT_SHARING && !*shared_file)
        memcpy(shared_file, path, strlen(path) + 1);
    take_turn();
}

/* A replay's process is new, and does not know yet whether the program changes files. */
void rb_note_path_use(void) {
    if (standing == AS_REPLAY || *shared_file)
        take_turn();
}

/* A debugger would hold its turn for as long as its user thinks. */
void rb_sharing_begin(bool is_replay) {
    bool shares =
        rb_is_controlled() && !rb_config.is_private && rb_config.isolation != RB_ISOLATION_NONE;
    standing = !shares ? NOT_SHARING : is_replay ? AS_REPLAY : AS_JOB;
}

void rb_sharing_end(void) {
    if (lock)
        rb_syscall(SYS_close, lock);
}
