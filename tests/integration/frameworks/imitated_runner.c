/* Imitates the command line and the messages of Acutest, tinytest or libuv's runner, whichever is
 * defined. Debian has none of them. */
#include "count.h"

#include <stdio.h>
#include <string.h>

static const struct dialect {
    const char *mark, *list_option, *list, *failure;
    int skip_status;
} dialect = {
#if defined ACUTEST
    "execute unit tests as child processes", "--list", "Unit tests:\n  adds\n  loses\n  skips\n",
    "  %s:%d: Check count == 2... failed\n", 0
#elif defined TINYTEST
    "--RUNNING-FORKED", "--list-tests", "Known tests are:\n    adds\n    loses\n    skips\n",
    "\n  FAIL %s:%d: assert(count == 2)", 42
#else
    "No test part with that name", "--list", "adds\nloses\nskips\n", "%s:%d: count == 2\n", 7
#endif
};

int main(int argc, char **argv) {
    const char *last = argv[argc - 1];
    if (argc == 1 || strcmp(last, dialect.list_option) == 0)
        return fputs(argc == 1 ? dialect.mark : dialect.list, stdout) < 0;
    if (strcmp(last, "skips") == 0)
        return puts("[ SKIPPED ]") < 0 ? 1 : dialect.skip_status;
    int count = count_twice(strcmp(last, "loses") == 0 ? load_then_store : fetch_add);
    if (count != 2)
        printf(dialect.failure, __FILE__, __LINE__);
    return count != 2;
}
