#include "tools/cli/options.h"

#include "replay/base/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *real_stderr; /* set while getopt's complaints are being caught */

void rb_usage_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (real_stderr != NULL)
        stderr = real_stderr;
    rb_say("%s", message);
    g_free(message);
    exit(RB_STATUS_BAD_INPUT);
}

static error_t parse_root(int key, char *argument G_GNUC_UNUSED, struct argp_state *state) {
    if (key != ARGP_KEY_INIT)
        return ARGP_ERR_UNKNOWN;
    state->child_inputs[0] = state->input;
    state->err_stream = NULL; /* no second line of advice, and no exit */
    return 0;
}

void rb_parse_options(const struct argp *argp, int argc, char **argv, void *input) {
    const struct argp_child children[] = {{.argp = argp}, {0}};
    const struct argp root = {.parser = parse_root, .children = children};
    char *command = argv[0];
    g_autofree char *name = g_strconcat("racebench ", command, NULL);
    argv[0] = name;

    /* getopt alone knows what was wrong with an option, and tells it only to stderr. */
    char complaint[512] = "";
    real_stderr = stderr;
    stderr = fmemopen(complaint, sizeof complaint - 1, "w");
    int unparsed = argc;
    error_t failed = argp_parse(&root, argc, argv, ARGP_IN_ORDER, &unparsed, input);
    (void)fclose(stderr);
    stderr = g_steal_pointer(&real_stderr);
    argv[0] = command;

    if (failed != 0) {
        const char *cause = strstr(g_strchomp(complaint), ": ");
        rb_usage_error("%s; see '%s --help'", cause != NULL ? cause + 2 : "wrong usage", name);
    }
    if (unparsed < argc)
        rb_usage_error("unexpected argument '%s'; see '%s --help'", argv[unparsed], name);
}

uint64_t rb_option_number(const char *option, const char *text, uint64_t least, uint64_t most) {
    guint64 value = 0;
    if (!g_ascii_string_to_unsigned(text, 10, least, most, &value, NULL))
        rb_usage_error("%s needs a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", option,
                       least, most, text);
    return value;
}

uint64_t rb_option_duration_ns(const char *option, const char *text) {
    static const struct {
        const char *suffix;
        double ns;
    } units[] = {{"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"", 1e9}, {"m", 60e9}, {"h", 3600e9}};
    const double longest_ns = 2400 * 3600e9; /* keeps nanoseconds exact in JSON */

    char *suffix = NULL;
    double amount = g_ascii_strtod(text, &suffix);
    for (size_t i = 0; i < G_N_ELEMENTS(units) && g_ascii_isdigit(*text); i++)
        if (strcmp(suffix, units[i].suffix) == 0 && amount * units[i].ns <= longest_ns)
            return (uint64_t)(amount * units[i].ns);
    rb_usage_error("%s needs a time such as 250ms, 30s, 5m or 2h, at most 2400h, not '%s'", option,
                   text);
}

static unsigned choose(const char *option, const char *text, const char *const names[3]) {
    for (unsigned i = 0; i < 3; i++)
        if (strcmp(text, names[i]) == 0)
            return i;
    rb_usage_error("%s is %s, %s or %s, not '%s'", option, names[0], names[1], names[2], text);
}

enum rb_carrier_kind rb_option_carrier(const char *text) {
    static const char *const names[] = {
        [RB_CARRIER_AUTO] = "auto", [RB_CARRIER_FIBER] = "fiber", [RB_CARRIER_BATON] = "baton"};
    return choose("--carrier", text, names);
}

enum rb_isolation rb_option_isolation(const char *text) {
    static const char *const names[] = {[RB_ISOLATION_AUTO] = "auto",
                                        [RB_ISOLATION_FORK] = "fork",
                                        [RB_ISOLATION_RESTORE] = "restore"};
    return choose("--isolation", text, names);
}
