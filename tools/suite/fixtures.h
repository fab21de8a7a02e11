/* ctest's fixtures. Their commands run once, natively, on the real files. */
#ifndef RB_SUITE_FIXTURES_H
#define RB_SUITE_FIXTURES_H

#include "tools/suite/test.h"

struct rb_fixtures;

struct rb_fixtures *rb_fixtures_new(void);
/* Also ends the processes that the commands have left running. */
void rb_fixtures_free(struct rb_fixtures *fixtures);

/* Takes over all three. `sets_up` and `cleans` are names of fixtures, and either may be NULL. */
void rb_fixtures_add(struct rb_fixtures *fixtures, struct rb_test *command, char **sets_up,
                     char **cleans);

/* Sets up those that `names`, which may be NULL, lists and that have not been yet. */
bool rb_fixtures_set_up(struct rb_fixtures *fixtures, char *const *names, GError **error);

/* Cleans away all that were asked for, and says on standard error if that fails. */
void rb_fixtures_clean_up(struct rb_fixtures *fixtures);

#endif
