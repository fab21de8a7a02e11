/* An uninstrumented library that lets clusters.bats catch a task in mid-run. In the first task of
 * an array it says that the program has started, and waits while the file $GATE exists. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((constructor)) static void wait_at_gate(void) {
    const char *gate = getenv("GATE"), *task = getenv("SLURM_ARRAY_TASK_ID");
    if (!gate || !task || strcmp(task, "1") != 0)
        return;
    close(creat("gate.reached", 0600));
    while (access(gate, F_OK) == 0)
        usleep(10000);
}
