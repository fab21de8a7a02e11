#include "tools/suite/fixtures.h"

#include "replay/base/spawn.h"
#include "replay/base/text.h"
#include "tools/explore/interrupt.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 50, LAST_OUTPUT = 1024 };

struct step {
    struct rb_test *command;
    char **sets_up;
    char **cleans;
    bool has_begun;
    char *failure; /* or NULL */
    pid_t child;   /* is left unreaped, so that a server that it has started lives on; or 0 */
};

struct rb_fixtures {
    GArray *steps;
    GPtrArray *wanted; /* names */
};

static void clear_step(void *data) {
    struct step *step = data;
    if (step->child != 0)
        rb_spawn_kill(step->child);
    rb_test_free(step->command);
    g_strfreev(step->sets_up);
    g_strfreev(step->cleans);
    g_free(step->failure);
}

struct rb_fixtures *rb_fixtures_new(void) {
    struct rb_fixtures *fixtures = g_new(struct rb_fixtures, 1);
    *fixtures =
        (struct rb_fixtures){g_array_new(FALSE, FALSE, sizeof(struct step)), rb_texts_new()};
    g_array_set_clear_func(fixtures->steps, clear_step);
    return fixtures;
}

void rb_fixtures_free(struct rb_fixtures *fixtures) {
    g_array_unref(fixtures->steps);
    g_ptr_array_unref(fixtures->wanted);
    g_free(fixtures);
}

void rb_fixtures_add(struct rb_fixtures *fixtures, struct rb_test *command, char **sets_up,
                     char **cleans) {
    g_array_append_vals(fixtures->steps,
                        &(struct step){.command = command, .sets_up = sets_up, .cleans = cleans},
                        1);
}

/* Returns how it failed, or NULL. An interruption ends a set-up, but not a clean-up. */
static char *run(struct step *step) {
    const struct rb_test *command = step->command;
    if (command->skipped != NULL || command->error != NULL)
        return g_strdup(command->error);
    g_auto(GStrv) environment = rb_program_own_environment(command->program);
    struct rb_spawn spawn = {.argv = (const char *const *)command->program->argv,
                             .directory = command->program->directory,
                             .environment = environment,
                             .output_fd = memfd_create("output", MFD_CLOEXEC)};
    g_autoptr(GError) error = NULL;
    step->child = rb_spawn(&spawn, &error);
    int status = 0;
    while (step->child != 0 && !rb_spawn_has_ended(step->child, POLL_MILLISECONDS, &status))
        if (rb_interrupted() && step->sets_up != NULL)
            kill(step->child, SIGKILL);
    g_autofree char *output = rb_read_tail(spawn.output_fd, LAST_OUTPUT);
    close(spawn.output_fd);
    return error != NULL ? g_strdup(error->message)
           : status != 0 ? rb_describe_failure(status, output)
                         : NULL;
}

static bool lists(char *const *names, const char *name) {
    return names != NULL && g_strv_contains((const char *const *)names, name);
}

static bool set_up(struct rb_fixtures *fixtures, struct step *step, GError **error) {
    if (!step->has_begun) {
        step->has_begun = true;
        g_autoptr(GError) cause = NULL;
        g_autofree char *failure =
            rb_fixtures_set_up(fixtures, step->command->fixtures, &cause) ? run(step) : NULL;
        step->failure = cause != NULL     ? g_strdup(cause->message)
                        : failure != NULL ? g_strdup_printf("its fixture's set-up, %s, failed: %s",
                                                            step->command->name, failure)
                                          : NULL;
    }
    return step->failure == NULL || rb_fail(error, RB_STATUS_UNABLE, "%s", step->failure);
}

bool rb_fixtures_set_up(struct rb_fixtures *fixtures, char *const *names, GError **error) {
    for (; names != NULL && *names != NULL; names++) {
        rb_texts_insert(fixtures->wanted, *names);
        for (guint i = 0; i < fixtures->steps->len; i++) {
            struct step *step = &g_array_index(fixtures->steps, struct step, i);
            if (lists(step->sets_up, *names) && !set_up(fixtures, step, error))
                return false;
        }
    }
    return true;
}

/* ctest lists them in an order in which they can run. */
void rb_fixtures_clean_up(struct rb_fixtures *fixtures) {
    for (guint i = 0; i < fixtures->steps->len; i++) {
        struct step *step = &g_array_index(fixtures->steps, struct step, i);
        for (guint j = 0; j < fixtures->wanted->len && !step->has_begun; j++) {
            step->has_begun = lists(step->cleans, fixtures->wanted->pdata[j]);
            g_autofree char *failure = step->has_begun ? run(step) : NULL;
            if (failure != NULL)
                rb_say("a fixture's clean-up, %s, failed: %s", step->command->name, failure);
        }
    }
}
