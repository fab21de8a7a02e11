#include "replay/trace/suppressions.h"

#include "replay/base/file.h"

#include <string.h>

#define RACE "race:"
#define RACE_TOP "race_top:"

/* These hide what is only a warning here, or findings that end a schedule. To hide one of those
 * would pass a schedule that did not run to its end. */
static bool has_no_effect(const char *rule) {
    static const char *const types[] = {
        "mutex:", "thread:", "signal:", "deadlock:", "called_from_lib:"};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_has_prefix(rule, types[i]))
            return true;
    return false;
}

bool rb_suppressions_parse(const char *text, size_t size, const char *path, GPtrArray *rules,
                           GError **error) {
    if (memchr(text, '\0', size) != NULL)
        return rb_fail(error, RB_STATUS_BAD_INPUT,
                       "%s is not a suppression file: it has NUL bytes; save it as UTF-8", path);
    g_autofree char *copy = g_strndup(text, size);
    char *rest = copy;
    for (unsigned number = 1; rest != NULL; number++) {
        const char *line = g_strstrip(strsep(&rest, "\n"));
        if (strchr(line, '\r') != NULL)
            return rb_fail(error, RB_STATUS_BAD_INPUT,
                           "%s:%u: a line ends in a lone CR; save it with LF or CRLF", path,
                           number);
        if (*line == '\0' || *line == '#' || has_no_effect(line))
            continue;
        if (!g_str_has_prefix(line, RACE) && !g_str_has_prefix(line, RACE_TOP))
            return rb_fail(error, RB_STATUS_BAD_INPUT,
                           "%s:%u: '%.60s' is not a rule; write race:PATTERN or race_top:PATTERN",
                           path, number, line);
        if (strchr(line, ':')[1] == '\0')
            return rb_fail(error, RB_STATUS_BAD_INPUT,
                           "%s:%u: '%s' has no pattern; to hide every race use --ignore data-race",
                           path, number, line);
        g_ptr_array_add(rules, g_utf8_make_valid(line, -1));
    }
    return true;
}

bool rb_suppressions_load(const char *path, GPtrArray *rules, GError **error) {
    g_autoptr(GString) text =
        rb_read_file(path, "suppression file", RB_MAX_SUPPRESSIONS_MIB, error);
    return text != NULL && rb_suppressions_parse(text->str, text->len, path, rules, error);
}

/* As in ThreadSanitizer, each piece between stars takes its first occurrence and is never tried
 * further on: "get$" does not match "get_target". */
bool rb_pattern_matches(const char *pattern, const char *text) {
    if (text == NULL || *text == '\0')
        return false;
    bool anchored = *pattern == '^';
    pattern += anchored;
    for (bool follows_star = false;; pattern++, follows_star = true) {
        size_t size = strcspn(pattern, "*$");
        const char *found = memmem(text, strlen(text), pattern, size);
        if (found == NULL || (anchored && !follows_star && found != text))
            return false;
        text = found + size;
        pattern += size;
        if (*pattern == '$')
            return *text == '\0' || (follows_star && size == 0);
        if (*pattern == '\0')
            return true;
    }
}

static bool matches_stack(const char *pattern, const GPtrArray *stack, guint depth) {
    for (guint i = 0; i < MIN(stack->len, depth); i++) {
        const struct rb_frame *frame = stack->pdata[i];
        if (rb_pattern_matches(pattern, frame->function) ||
            rb_pattern_matches(pattern, frame->outlined) ||
            rb_pattern_matches(pattern, frame->path) || rb_pattern_matches(pattern, frame->module))
            return true;
    }
    return false;
}

static bool rule_matches(const char *rule, const struct rb_finding *finding) {
    bool top_only = g_str_has_prefix(rule, RACE_TOP);
    if (!top_only && !g_str_has_prefix(rule, RACE))
        return false;
    const char *pattern = strchr(rule, ':') + 1;
    for (guint i = 0; i < finding->parties->len; i++) {
        const struct rb_finding_party *party = finding->parties->pdata[i];
        if (party->culprit && (rb_pattern_matches(pattern, party->call) ||
                               matches_stack(pattern, party->stack, top_only ? 1 : G_MAXUINT)))
            return true;
    }
    return !top_only && (rb_pattern_matches(pattern, finding->variable) ||
                         rb_pattern_matches(pattern, finding->variable_module));
}

const char *rb_suppressions_match(const GPtrArray *rules, const struct rb_finding *finding) {
    for (guint i = 0; i < rules->len && finding->kind == RB_DATA_RACE; i++)
        if (rule_matches(rules->pdata[i], finding))
            return rules->pdata[i];
    return NULL;
}
