#include "tools/report/sarif.h"

#include "replay/base/text.h"
#include "tools/report/groups.h"
#include "tools/report/text.h"

#include <string.h>

/* Braces are placeholders there, and "[text](target)" is a link. */
static json_t *message_of(const char *text) {
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, "{", "{{", 0);
    g_string_replace(plain, "}", "}}", 0);
    g_string_replace(plain, "](", "] (", 0);
    return json_pack("{s:o}", "text", rb_json_text(plain->str));
}

/* A host knows its files by their paths in the checkout, which is taken to be the current folder.
 */
static json_t *artifact_at(const char *path) {
    g_autofree char *here = g_get_current_dir();
    g_autofree char *root = g_build_filename(here, "/", NULL);
    bool is_inside = g_str_has_prefix(path, root), is_outside = !is_inside && *path == '/';
    g_autofree char *escaped =
        g_uri_escape_string(is_inside ? path + strlen(root) : path, "/", FALSE);
    return json_pack("{s:s+, s:s*}", "uri", is_outside ? "file://" : "", escaped, "uriBaseId",
                     is_outside ? NULL : "%SRCROOT%");
}

static json_t *location_of(const struct rb_frame *frame, const char *text) {
    json_t *location =
        json_pack("{s:o, s:[{s:o}]}", "message", message_of(text), "logicalLocations", "name",
                  rb_json_text(rb_short_function(frame->function)));
    if (frame->path != NULL && frame->line > 0)
        json_object_set_new(location, "physicalLocation",
                            json_pack("{s:o, s:{s:i}}", "artifactLocation",
                                      artifact_at(frame->path), "region", "startLine",
                                      (int)frame->line));
    return location;
}

/* The calls that lead to it, outermost first, and then the party's own line. */
static void add_steps(json_t *steps, const struct rb_finding_party *party) {
    g_autofree char *words = rb_describe_party(party);
    guint own = rb_stack_location_index(party->stack);
    int depth = 0;
    for (guint i = party->stack->len; i-- > own;) {
        const struct rb_frame *frame = party->stack->pdata[i];
        if (!frame->user && i != own)
            continue;
        json_array_append_new(
            steps,
            json_pack("{s:o, s:i, s:I, s:s}", "location",
                      location_of(frame, i == own ? words : rb_short_function(frame->function)),
                      "nestingLevel", depth++, "executionOrder", (json_int_t)party->event,
                      "importance", i == own && party->culprit ? "essential" : "important"));
    }
}

static int earliest_first(const void *left, const void *right) {
    const struct rb_finding_party *a = *(void *const *)left, *b = *(void *const *)right;
    return (a->event > b->event) - (a->event < b->event);
}

static json_t *thread_flows(const struct rb_finding *finding) {
    g_autoptr(GPtrArray) parties = g_ptr_array_new();
    g_ptr_array_extend(parties, finding->parties, NULL, NULL);
    g_ptr_array_sort(parties, earliest_first);
    g_autoptr(GHashTable) by_thread = g_hash_table_new(NULL, NULL);
    json_t *flows = json_array();
    for (guint i = 0; i < parties->len; i++) {
        const struct rb_finding_party *party = parties->pdata[i];
        json_t *steps = g_hash_table_lookup(by_thread, GUINT_TO_POINTER(party->thread));
        if (steps == NULL && party->stack->len > 0) {
            g_hash_table_insert(by_thread, GUINT_TO_POINTER(party->thread), steps = json_array());
            g_autofree char *id = g_strdup_printf("%u", party->thread);
            json_array_append_new(flows,
                                  json_pack("{s:s, s:o, s:o}", "id", id, "message",
                                            message_of(party->thread_name), "locations", steps));
        }
        add_steps(steps, party);
    }
    return flows;
}

static json_t *summary_of(const struct rb_report *report, const GPtrArray *group) {
    const struct rb_entry *entry = rb_group_entry(group, 0);
    const struct rb_finding *finding = entry->finding;
    g_autofree char *title = rb_report_title(report);
    g_autofree char *rest = rb_describe_rest_of_group(group);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s in %s: %s.", rb_kind_name(finding->kind), title, finding->message);
    if (finding->object != NULL)
        g_string_append_printf(text, "\nMemory: %s.", finding->object);
    if (finding->locking != NULL)
        g_string_append_printf(text, "\nLocks: %s.", finding->locking);
    for (guint i = 0; rb_entry_has_needs(entry) && i < finding->needs->len; i++)
        g_string_append_printf(text, "\nIt needs %s.",
                               rb_need_text(&g_array_index(finding->needs, struct rb_need, i)));
    if (rest != NULL)
        g_string_append_printf(text, "\nWith the same cause: %s.", rest);
    g_autofree char *trace = entry->caveat == NULL ? rb_quote_word(entry->trace) : NULL;
    if (trace != NULL)
        g_string_append_printf(text, "\nReplay: racebench replay %s", trace);
    return message_of(text->str);
}

/* A host shows the first location. In a race, the side that lacks the lock is the one to mend. */
static void add_locations(json_t *result, const struct rb_finding *finding) {
    json_t *others = json_array();
    guint fewest_locks = G_MAXUINT;
    size_t best = 0;
    for (guint i = 0; i < finding->parties->len; i++) {
        const struct rb_finding_party *party = finding->parties->pdata[i];
        if (!party->culprit || party->stack->len == 0)
            continue;
        g_autofree char *words = rb_describe_party(party);
        json_t *location = location_of(rb_stack_location(party->stack), words);
        json_object_set_new(location, "id", json_integer(i));
        guint locks = party->locks != NULL ? party->locks->len : 0;
        best = locks < fewest_locks ? json_array_size(others) : best;
        fewest_locks = MIN(fewest_locks, locks);
        json_array_append_new(others, location);
    }
    json_object_set_new(result, "locations", json_pack("[O*]", json_array_get(others, best)));
    json_array_remove(others, best);
    json_object_set_new(result, "relatedLocations", others);
}

static json_t *result_of(const struct rb_report *report, const GPtrArray *group) {
    const struct rb_entry *entry = rb_group_entry(group, 0);
    json_t *result = json_pack(
        "{s:s, s:i, s:s, s:o, s:I}", "ruleId", rb_kind_name(entry->finding->kind), "ruleIndex",
        (int)entry->finding->kind, "level", rb_entry_has_needs(entry) ? "warning" : "error",
        "message", summary_of(report, group), "occurrenceCount", (json_int_t)entry->count);
    add_locations(result, entry->finding);
    g_autoptr(json_t) flows = thread_flows(entry->finding);
    if (json_array_size(flows) > 0)
        json_object_set_new(result, "codeFlows", json_pack("[{s:O}]", "threadFlows", flows));
    return result;
}

json_t *rb_reports_to_sarif(const GPtrArray *reports, bool singly) {
    json_t *rules = json_array(), *results = json_array();
    for (enum rb_kind kind = 0; kind < RB_KIND_COUNT; kind++)
        json_array_append_new(rules, json_pack("{s:s, s:o}", "id", rb_kind_name(kind),
                                               "shortDescription", message_of(rb_kind_name(kind))));
    bool is_whole = true;
    for (guint i = 0; i < reports->len; i++) {
        const struct rb_report *report = reports->pdata[i];
        is_whole &= report->ending != RB_ENDING_ERROR && report->ending != RB_ENDING_INTERRUPTED;
        g_autoptr(GPtrArray) groups = rb_report_groups(report, singly);
        for (guint j = 0; j < groups->len; j++)
            json_array_append_new(results, result_of(report, groups->pdata[j]));
    }
    return json_pack("{s:s, s:s, s:[{s:{s:{s:s, s:s, s:o}}, s:[{s:b}], s:o}]}", "$schema",
                     "https://json.schemastore.org/sarif-2.1.0.json", "version", "2.1.0", "runs",
                     "tool", "driver", "name", "racebench", "version", RB_VERSION, "rules", rules,
                     "invocations", "executionSuccessful", is_whole, "results", results);
}
