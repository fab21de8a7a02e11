/* The frameworks of C programs. Each lists a case a line, and takes its name as it is. */
#include "tools/suite/framework.h"

#include <string.h>

/* Adds a case for each match of `pattern`, whose groups are its name and its mark. */
static bool read_lines(const char *pattern, const char *text, const char *why_skipped,
                       GPtrArray *cases) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text != NULL ? text : "", 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        bool is_marked = g_match_info_get_match_count(match) > 2;
        rb_add_case(cases, name, is_marked ? why_skipped : NULL)->is_marked = is_marked;
    }
    return cases->len > 0;
}

static const char *name_at(const GPtrArray *cases, guint index) {
    return ((const struct rb_case *)cases->pdata[index])->name;
}

/* ---- Criterion, whose runner racebench/internal/criterion_inside.h stands in for ---- */

static bool read_criterion(const struct rb_listing *listing, GPtrArray *cases) {
    return read_lines("^case (\\S+)( skipped)?$", listing->output,
                      "it is disabled, or is meant to end with a signal or a status", cases);
}

static void select_criterion(const GPtrArray *cases, guint index, GStrvBuilder *arguments) {
    g_strv_builder_add_many(arguments, "--racebench-test", name_at(cases, index), NULL);
}

const struct rb_framework rb_criterion = {
    .name = "Criterion",
    .marks = {"--racebench-list"},
    .list = {"--racebench-list"},
    .read_list = read_criterion,
    .selector = "--racebench-test=",
    .select = select_criterion,
    .skip_pattern = "^The test is skipped",
};

/* ---- Acutest ---- */

static bool read_acutest(const struct rb_listing *listing, GPtrArray *cases) {
    return read_lines("^  (.+)$", strstr(listing->output, "Unit tests:\n"), NULL, cases);
}

static void select_acutest(const GPtrArray *cases, guint index, GStrvBuilder *arguments) {
    g_strv_builder_add_many(arguments, "--", name_at(cases, index), NULL);
}

const struct rb_framework rb_acutest = {
    .name = "Acutest",
    .marks = {"execute unit tests as child processes"},
    .list = {"--list"},
    .read_list = read_acutest,
    .lists_all = true,
    .selector = "",
    .select = select_acutest,
    .skip_pattern = "\\bSKIPPED\\b",
};

/* ---- tinytest ---- */

static bool read_tinytest(const struct rb_listing *listing, GPtrArray *cases) {
    return read_lines("^    (\\S+)( +\\(.*\\))?$", strstr(listing->output, "Known tests are:\n"),
                      "it is disabled", cases);
}

/* As its runner starts a child, since each schedule is a process of its own already. */
static void select_tinytest(const GPtrArray *cases, guint index, GStrvBuilder *arguments) {
    g_strv_builder_add_many(arguments, "--RUNNING-FORKED", name_at(cases, index), NULL);
}

const struct rb_framework rb_tinytest = {
    .name = "tinytest",
    .marks = {"--RUNNING-FORKED"},
    .list = {"--list-tests"},
    .read_list = read_tinytest,
    .lists_all = true,
    .selector = "",
    .select = select_tinytest,
    .skip_status = 42,
};

/* ---- libuv's runner ---- */

static bool read_libuv(const struct rb_listing *listing, GPtrArray *cases) {
    return read_lines("^(\\w+)( +\\(helpers:.*)?$", listing->output, NULL, cases);
}

/* The name alone starts the runner, which starts a case's helpers. Twice, it runs only the case. */
static void select_libuv(const GPtrArray *cases, guint index, GStrvBuilder *arguments) {
    const struct rb_case *each = cases->pdata[index];
    g_strv_builder_add_many(arguments, each->name, each->is_marked ? NULL : each->name, NULL);
}

const struct rb_framework rb_libuv_runner = {
    .name = "libuv",
    .marks = {"No test part with that name"},
    .list = {"--list"},
    .read_list = read_libuv,
    .lists_all = true,
    .selector = "",
    .select = select_libuv,
    .skip_status = 7,
};
