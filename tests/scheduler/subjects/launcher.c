/* Runs the command in its arguments as a child, and fails if that does. With no command, it leaves
 * a child behind that never ends. */
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

int main(int argc, char **argv) {
    pid_t child;
    int status;
    if (argc == 1 && fork() == 0)
        for (;;)
            sleep(1);
    if (argc == 1)
        return 0;
    return posix_spawnp(&child, argv[1], NULL, NULL, argv + 1, environ) != 0 ||
           waitpid(child, &status, 0) != child || status != 0;
}
