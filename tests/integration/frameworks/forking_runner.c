/* A home-made runner, which runs each case in a child: forked, or executed anew. */
#include "count.h"

#include <assert.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int run_case(const char *name) {
    assert(count_twice(strcmp(name, "load_then_store") == 0 ? load_then_store : fetch_add) == 2);
    return 0;
}

/* usage: forking_runner fork|exec|case NAME... */
int main(int argc, char **argv) {
    if (strcmp(argv[1], "case") == 0)
        return run_case(argv[2]);
    int failures = 0;
    for (int i = 2, status = 0; i < argc; i++) {
        pid_t child = fork();
        if (child == 0 && strcmp(argv[1], "exec") == 0)
            execl(argv[0], argv[0], "case", argv[i], NULL);
        if (child == 0)
            _exit(run_case(argv[i]));
        failures += waitpid(child, &status, 0) != child || status != 0;
    }
    return failures;
}
