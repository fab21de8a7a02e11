#include "tools/suite/framework.h"

#include <string.h>

/* Each line is a name, a tab, and "@FILE:LINE". A name that begins with '#' is quoted. */
static bool read_lines(const struct rb_listing *listing, GPtrArray *cases) {
    g_auto(GStrv) lines = g_strsplit(listing->output, "\n", -1);
    for (char **line = lines; *line != NULL; line++) {
        char *end = g_strrstr(*line, "\t@");
        if (end == NULL)
            continue;
        bool is_quoted = g_str_has_prefix(*line, "\"#") && end[-1] == '"';
        end[-is_quoted] = '\0';
        rb_add_case(cases, *line + is_quoted, NULL);
    }
    return true;
}

static void take_name(GMarkupParseContext *context, const char *text, gsize size, void *cases,
                      GError **error G_GNUC_UNUSED) {
    g_autofree char *name = g_strndup(text, size);
    if (strcmp(g_markup_parse_context_get_element(context), "Name") == 0)
        rb_add_case(cases, name, NULL);
}

static bool read_xml(const struct rb_listing *listing, GPtrArray *cases) {
    static const GMarkupParser parser = {.text = take_name};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, cases, NULL);
    return listing->file != NULL && g_markup_parse_context_parse(context, listing->file, -1, NULL);
}

static const char *name_at(const GPtrArray *cases, guint index) {
    return ((const struct rb_case *)cases->pdata[index])->name;
}

/* In quotes, a name may begin with any character. */
static void append_quoted(GString *spec, const char *name) {
    g_string_append_c(spec, '"');
    for (const char *at = name; *at != '\0'; at++)
        g_string_append_printf(spec, "%s%c", strchr("\\\",", *at) != NULL ? "\\" : "", *at);
    g_string_append_c(spec, '"');
}

/* A star at either end is a wildcard, escaped or not. */
static bool also_matches(const char *name, const char *other) {
    size_t length = strlen(name);
    bool any_start = *name == '*', any_end = length > 1 && name[length - 1] == '*';
    if (!any_start && !any_end)
        return false;
    g_autofree char *core =
        g_ascii_strdown(name + any_start, (gssize)(length - any_start - any_end));
    g_autofree char *text = g_ascii_strdown(other, -1);
    return !any_start ? g_str_has_prefix(text, core)
           : !any_end ? g_str_has_suffix(text, core)
                      : strstr(text, core) != NULL;
}

static void select_case(const GPtrArray *cases, guint index, GStrvBuilder *arguments) {
    const char *name = name_at(cases, index);
    g_autoptr(GString) spec = g_string_new(NULL);
    append_quoted(spec, name);
    for (guint i = 0; i < cases->len; i++)
        if (also_matches(name, name_at(cases, i)) &&
            g_ascii_strcasecmp(name, name_at(cases, i)) != 0 &&
            !also_matches(name_at(cases, i), name))
            append_quoted(g_string_append_c(spec, '~'), name_at(cases, i));
    g_strv_builder_add(arguments, spec->str);
}

const struct rb_framework rb_catch2_v2 = {
    .name = "Catch2",
    .marks = {"--list-test-names-only"},
    .list = {"--list-test-names-only", "--verbosity", "high"},
    .read_list = read_lines,
    .selector = "",
    .select = select_case,
};

const struct rb_framework rb_catch2_v3 = {
    .name = "Catch2",
    .marks = {"--list-listeners", "libCatch2"},
    .list = {"--list-tests", "--reporter", "xml::out="},
    .read_list = read_xml,
    .selector = "",
    .select = select_case,
    .skip_status = 4,
};
