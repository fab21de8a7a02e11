#include "tools/cli/commands.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static rb_command print_help;
static rb_command print_version;

static const struct command {
    const char *name;
    rb_command *run;
    const char *summary; /* NULL: not listed */
} commands[] = {
    {"list", rb_command_list, "the scenarios and the schedulers"},
    {"scenario", rb_command_scenario, "explores a built-in scenario"},
    {"cc", rb_command_cc, "the C compiler, building for racebench"},
    {"c++", rb_command_cxx, "the C++ compiler, building for racebench"},
    {"run", rb_command_run, "explores a program that was built for racebench"},
    {"test", rb_command_test, "explores each test of a build folder or a program"},
    {"model", rb_command_model, "explores an ONNX model on the tensor runtime"},
    {"replay", rb_command_replay, "runs the schedule of a trace again"},
    {"shrink", rb_command_shrink, "finds the same failure in a simpler schedule"},
    {"explain", rb_command_explain, "finds the order of events that causes a failure"},
    {"merge", rb_command_merge, "joins the reports of shards"},
    {"doctor", rb_command_doctor, "tries the tools that racebench uses"},
    {"help", print_help, NULL},
    {"--help", print_help, NULL},
    {"-h", print_help, NULL},
    {"--version", print_version, NULL},
};

static enum rb_status print_help(int argc G_GNUC_UNUSED, char **argv G_GNUC_UNUSED,
                                 GError **error G_GNUC_UNUSED) {
    puts("Usage: racebench COMMAND [ARGUMENT...]\n"
         "Runs a threaded program in many orders, and saves and replays one that fails.\n");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (commands[i].summary != NULL)
            printf("  %-10s%s\n", commands[i].name, commands[i].summary);
    puts("\n'racebench COMMAND --help' lists a command's options.\n"
         "Exit status: 0 nothing found, 1 something found, 2 bad input, 3 could not do the job.");
    return RB_STATUS_CLEAN;
}

static enum rb_status print_version(int argc G_GNUC_UNUSED, char **argv G_GNUC_UNUSED,
                                    GError **error G_GNUC_UNUSED) {
    puts("racebench " RB_VERSION);
    return RB_STATUS_CLEAN;
}

static enum rb_status dispatch(int argc, char **argv, GError **error) {
    if (argc < 2) {
        rb_fail(error, RB_STATUS_BAD_INPUT, "no command given; 'racebench --help' lists them");
        return RB_STATUS_BAD_INPUT;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (strcmp(argv[1], commands[i].name) == 0)
            return commands[i].run(argc - 1, argv + 1, error);
    rb_fail(error, RB_STATUS_BAD_INPUT, "'%s' is not a command; 'racebench --help' lists them",
            argv[1]);
    return RB_STATUS_BAD_INPUT;
}

/* Otherwise a pipe to a worker could become standard output. */
static void fill_closed_standard_streams(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

int main(int argc, char **argv) {
    fill_closed_standard_streams();
    /* A file that reaches its size limit is then an error that can be reported. */
    (void)signal(SIGXFSZ, SIG_IGN);

    g_autoptr(GError) error = NULL;
    enum rb_status status = dispatch(argc, argv, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE && error == NULL)
        rb_fail(&error, RB_STATUS_UNABLE, "cannot write to standard output: %s", g_strerror(errno));
    if (error == NULL)
        return (int)status;
    rb_say("%s", error->message);
    return error->code;
}
