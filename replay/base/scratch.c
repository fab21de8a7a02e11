#include "replay/base/scratch.h"

#include "replay/base/remove_tree.h"
#include "replay/base/spawn.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static struct rb_scratch *_Atomic scratches;
static pid_t owner; /* a child has our handlers too, until it executes its program */

void rb_clean_up_and_die(int signal_number) {
    if (getpid() == owner) {
        rb_spawn_kill_all();
        for (const struct rb_scratch *scratch = scratches; scratch != NULL; scratch = scratch->next)
            rb_remove_tree(scratch->folder);
    }
    (void)signal(signal_number, SIG_DFL);
    (void)raise(signal_number);
}

static void watch_deadly_signals(void) {
    static const int deadly[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM};
    owner = getpid();
    struct sigaction action = {.sa_handler = rb_clean_up_and_die};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < G_N_ELEMENTS(deadly); i++) {
        struct sigaction before;
        if (sigaction(deadly[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(deadly[i], &action, NULL);
    }
}

static struct rb_scratch *make_scratch(GError **error) {
    g_autofree char *parent = realpath(g_get_tmp_dir(), NULL);
    g_autofree char *folder =
        parent != NULL ? g_build_filename(parent, "racebench-XXXXXX", NULL) : NULL;
    if (folder == NULL || g_mkdtemp(folder) == NULL) {
        rb_fail(error, RB_STATUS_UNABLE,
                "cannot make a folder in %s: %s; set TMPDIR to a writable folder", g_get_tmp_dir(),
                g_strerror(errno));
        return NULL;
    }
    struct rb_scratch *scratch = g_new(struct rb_scratch, 1);
    scratch->folder = g_steal_pointer(&folder);
    scratch->paths = g_ptr_array_new_with_free_func(g_free);
    scratch->next = scratches;
    scratches = scratch;
    return scratch;
}

struct rb_scratch *rb_scratch_new(GError **error) {
    watch_deadly_signals();
    /* No signal may come between the making of the folder and its listing. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    struct rb_scratch *scratch = make_scratch(error);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return scratch;
}

void rb_scratch_free(struct rb_scratch *scratch) {
    if (scratch == NULL)
        return;
    rb_remove_tree(scratch->folder);
    struct rb_scratch *_Atomic *link = &scratches;
    while (*link != scratch)
        link = &(*link)->next;
    *link = scratch->next;
    g_free(scratch->folder);
    g_ptr_array_unref(scratch->paths);
    g_free(scratch);
}

const char *rb_scratch_path(struct rb_scratch *scratch, const char *name) {
    char *path = g_build_filename(scratch->folder, name, NULL);
    g_ptr_array_add(scratch->paths, path);
    return path;
}
