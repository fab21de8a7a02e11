/* Regions where they meet the rest of racebench. The argument says which. */
#include <racebench/racebench.h>

#include <omp.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int spin_together(void) __attribute__((weak));

static int team_size(void) {
    int size = 0;
#pragma omp parallel num_threads(3) reduction(+ : size)
    size++;
    return size;
}

static int size_in_child(void) {
    int status = 0;
    if (fork() == 0)
        _exit(team_size());
    wait(&status);
    return WEXITSTATUS(status);
}

static int size_in_opaque_call(void) {
    rb_opaque_begin("kernel", NULL, 0);
    int size = team_size();
    rb_opaque_end();
    return size;
}

int main(int argc, char **argv) {
    const char *edge = argv[argc - 1];
    int first = team_size();
    rb_snapshot();
    if (strcmp(edge, "affinity") == 0)
        omp_display_affinity(NULL);
    if (strcmp(edge, "spin") == 0)
        return spin_together() != 6;
    if (first != team_size() || size_in_opaque_call() != 1 || size_in_child() != first)
        return 9;
    return strcmp(edge, "size") == 0 ? first : 0;
}
