#include "tools/cli/debug_options.h"

#include "tools/cli/options.h"

enum { GDB = 0x400, RR, RR_DIR };

static const struct argp_option table[] = {
    {.doc = "Debuggers, which get the arguments after '--':", .group = 2},
    {"gdb", GDB, NULL, 0, "stop at the failure in gdb", 2},
    {"rr", RR, NULL, 0, "record it with rr, and stop at the failure in 'rr replay'", 2},
    {"rr-dir", RR_DIR, "DIR", 0, "keep a packed rr recording there, and open no debugger", 2},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state) {
    struct rb_debugger *debugger = state->input;
    if (key < GDB || key > RR_DIR)
        return ARGP_ERR_UNKNOWN;
    enum rb_debugger_kind kind = key == GDB ? RB_GDB : RB_RR;
    if (debugger->kind != RB_NO_DEBUGGER && debugger->kind != kind)
        rb_usage_error("--gdb cannot be used with --rr or --rr-dir; leave one out");
    debugger->kind = kind;
    if (key == RR_DIR)
        debugger->folder = text;
    return 0;
}

const struct argp rb_debug_argp = {.options = table, .parser = parse};
