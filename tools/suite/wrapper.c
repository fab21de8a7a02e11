#include "tools/suite/wrapper.h"

#include "replay/base/spawn.h"
#include "scheduler/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TRIAL_MILLISECONDS = 10000 };

static unsigned count_hellos(int fd) {
    char replies[8 * RB_TEXT_SIZE];
    ssize_t size = read(fd, replies, sizeof replies);
    unsigned count = 0;
    struct rb_header header;
    for (size_t at = 0; (ssize_t)(at + sizeof header) <= size; at += sizeof header + header.size) {
        memcpy(&header, replies + at, sizeof header);
        count += header.type == RB_REPLY_HELLO;
    }
    return count;
}

char *rb_try_wrapper(const struct rb_program *program) {
    int replies[2];
    if (pipe2(replies, O_CLOEXEC | O_NONBLOCK) != 0)
        return g_strdup(g_strerror(errno));
    /* Zeros are no configuration, so each program says hello and refuses. */
    g_autofree char *replies_path = g_strdup_printf("/dev/fd/%d", rb_first_private_fd());
    g_auto(GStrv) environment =
        rb_program_environment(program, RB_RULES_WORLD, "/dev/zero", replies_path);
    struct rb_spawn spawn = {.argv = (const char *const *)program->argv,
                             .directory = program->directory,
                             .environment = environment,
                             .most_milliseconds = TRIAL_MILLISECONDS,
                             .fds = {replies[1]},
                             .fd_count = 1};
    int status = 0;
    g_autoptr(GError) error = NULL;
    g_autofree char *output = rb_spawn_capture(&spawn, &status, &error);
    unsigned programs = count_hellos(replies[0]);
    close(replies[0]);
    close(replies[1]);
    if (output == NULL)
        return g_strdup(error->message);
    if (programs == 0)
        return g_strdup("it starts no program that was built for racebench");
    if (programs > 1 || !WIFEXITED(status))
        return g_strdup("it is a script that starts several programs; make each a test, or start "
                        "them from one");
    return status == 0 ? g_strdup("it is a script that does not fail when its program does") : NULL;
}
