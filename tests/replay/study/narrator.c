#include "replay/study/narrator.h"

#include <criterion/criterion.h>
#include <signal.h>

Test(narrator, files_signals_and_children_are_put_into_words) {
    static const struct rb_name_reply named[] = {
        {RB_PATH_OBJECT(7), 1, .name = "/home/me/project/cache/logs"},
        {RB_PATH_OBJECT(6), 1, .name = "me/project/a/path/whose/directory/is/cut/in/two"},
        {RB_FILE_OBJECT(7), 1, .name = "out.txt"},
        {RB_PATH_OBJECT(8), 1, .name = "\xa9/the/last/forty-seven/bytes/of/a/longer/path/x"}};
    static const struct {
        struct rb_action action;
        const char *words;
    } cases[] = {
        {{RB_PATH_OBJECT(7), .op = RB_OP_OTHER}, "looks up the path cache/logs"},
        {{RB_PATH_OBJECT(7), .op = RB_OP_OTHER, .writes = true}, "changes the path cache/logs"},
        {{RB_PATH_OBJECT(8), .op = RB_OP_OTHER},
         "looks up the path .../the/last/forty-seven/bytes/of/a/longer/path/x"},
        {{RB_PATH_OBJECT(6), .op = RB_OP_OTHER},
         "looks up the path a/path/whose/directory/is/cut/in/two"},
        {{RB_PATH_OBJECT(9), .op = RB_OP_OTHER}, "looks up a path"},
        {{RB_FILE_OBJECT(7), .op = RB_OP_OTHER, .writes = true}, "writes the file out.txt"},
        {{RB_SIGNAL_OBJECT(SIGUSR1), .op = RB_OP_SIGNAL}, "sends SIGUSR1"},
        {{RB_SIGNAL_OBJECT(36), .op = RB_OP_OTHER}, "handles SIGRTMIN+2"},
        {{RB_SIGNAL_OBJECT(0), .op = RB_OP_WAKE}, "waits for a signal"},
        {{RB_SIGNAL_OBJECT(32), .op = RB_OP_SIGNAL}, "cancels a thread"},
        {{RB_SIGNAL_OBJECT(SIGCHLD), .op = RB_OP_WAKE}, "waits for a child"}};

    g_autoptr(GArray) names = g_array_new(false, false, sizeof *named);
    g_array_append_vals(names, named, G_N_ELEMENTS(named));
    RB_OWNED(rb_narrator) narrator = rb_narrator_new(names, NULL, "/home/me/project");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_assert_str_eq(rb_narrate(narrator, &cases[i].action), cases[i].words);
}
