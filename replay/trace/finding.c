#include "replay/trace/finding.h"

#include "replay/base/text.h"
#include "replay/trace/kind.h"

#include <inttypes.h>
#include <string.h>

static void free_party(void *data) {
    struct rb_finding_party *party = data;
    g_free(party->thread_name);
    g_free(party->role);
    g_free(party->variable);
    g_free(party->expression);
    g_free(party->call);
    g_clear_pointer(&party->locks, g_ptr_array_unref);
    g_ptr_array_unref(party->stack);
    g_free(party);
}

struct rb_finding *rb_finding_new(void) {
    struct rb_finding *finding = g_new0(struct rb_finding, 1);
    finding->parties = g_ptr_array_new_with_free_func(free_party);
    return finding;
}

struct rb_finding_party *rb_finding_add_party(struct rb_finding *finding) {
    struct rb_finding_party *party = g_new0(struct rb_finding_party, 1);
    g_ptr_array_add(finding->parties, party);
    return party;
}

struct rb_finding *rb_finding_copy(const struct rb_finding *finding) {
    g_autoptr(json_t) json = rb_finding_to_json(finding);
    return rb_finding_from_json(&(struct rb_reader){0}, json);
}

void rb_finding_free(struct rb_finding *finding) {
    if (finding == NULL)
        return;
    g_free(finding->message);
    g_free(finding->object);
    g_free(finding->variable);
    g_free(finding->variable_module);
    g_ptr_array_unref(finding->parties);
    g_free(finding->guard);
    g_free(finding->locking);
    g_clear_pointer(&finding->needs, g_array_unref);
    g_clear_pointer(&finding->cause, g_ptr_array_unref);
    g_free(finding);
}

GPtrArray *rb_findings_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)rb_finding_free);
}

static GPtrArray *culprit_places(const struct rb_finding *finding, bool whole_paths) {
    GPtrArray *places = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < finding->parties->len; i++) {
        const struct rb_finding_party *party = finding->parties->pdata[i];
        const struct rb_frame *location = rb_stack_location(party->stack);
        if (!party->culprit || location == NULL)
            continue;
        struct rb_frame frame = *location;
        frame.file = whole_paths ? frame.path : frame.file;
        g_autofree char *place = rb_frame_place(&frame);
        rb_texts_insert(places, place);
    }
    return places;
}

GPtrArray *rb_finding_locations(const struct rb_finding *finding) {
    return culprit_places(finding, false);
}

char *rb_finding_identity(const struct rb_finding *finding) {
    if (finding->kind == RB_TIMEOUT) /* where the clock happened to stop it says little */
        return g_strconcat(rb_kind_name(finding->kind), "\n", NULL);
    g_autoptr(GPtrArray) places = culprit_places(finding, true);
    g_autofree char *joined = rb_texts_join(places, "\n");
    if (places->len == 0) /* only its key tells it from another, as with two exit statuses */
        return g_strdup_printf("%s %016" PRIx64, rb_kind_name(finding->kind), finding->key);
    return g_strconcat(rb_kind_name(finding->kind), "\n", joined, NULL);
}

int rb_finding_exit_status(const struct rb_finding *finding) {
    const char *number = strpbrk(finding->message, G_CSET_DIGITS);
    return finding->kind == RB_EXIT_STATUS && number != NULL
               ? (int)g_ascii_strtoll(number, NULL, 10)
               : 0;
}

void rb_finding_add_events(const struct rb_finding *finding, GArray *events) {
    for (guint i = 0; i < finding->parties->len; i++) {
        const struct rb_finding_party *party = finding->parties->pdata[i];
        if (party->event != 0)
            g_array_append_val(events, party->event);
    }
}

const struct rb_finding_party *rb_party_that(const struct rb_finding *finding, const char *role) {
    for (guint i = 0; i < finding->parties->len; i++) {
        const struct rb_finding_party *party = finding->parties->pdata[i];
        if (g_str_has_prefix(party->role, role))
            return party;
    }
    return NULL;
}

static json_t *texts_or_null(const GPtrArray *texts) {
    return texts != NULL ? rb_json_texts(texts) : json_null();
}

static GPtrArray *read_optional_texts(struct rb_reader *reader, const json_t *json,
                                      const char *key) {
    GPtrArray *texts = rb_json_has(json, key) ? rb_texts_new() : NULL;
    if (texts != NULL)
        rb_read_texts(reader, json, key, texts);
    return texts;
}

static json_t *party_to_json(const struct rb_finding_party *party) {
    return json_pack("{s:I, s:o, s:o, s:o, s:o, s:o, s:o, s:I, s:b, s:o}", "thread",
                     (json_int_t)party->thread, "thread_name", rb_json_text(party->thread_name),
                     "role", rb_json_text(party->role), "variable", rb_json_text(party->variable),
                     "expression", rb_json_text(party->expression), "call",
                     rb_json_text(party->call), "locks", texts_or_null(party->locks), "event",
                     (json_int_t)party->event, "culprit", party->culprit, "stack",
                     rb_stack_to_json(party->stack));
}

json_t *rb_finding_to_json(const struct rb_finding *finding) {
    json_t *parties = json_array();
    for (guint i = 0; i < finding->parties->len; i++)
        json_array_append_new(parties, party_to_json(finding->parties->pdata[i]));
    g_autoptr(GPtrArray) locations = rb_finding_locations(finding);
    json_t *within = finding->whole_size == 0
                         ? json_null()
                         : json_pack("{s:I, s:I}", "size", (json_int_t)finding->whole_size,
                                     "offset", (json_int_t)finding->offset);
    if (finding->whole_size != 0 && finding->variable != NULL)
        json_object_set_new(within, "start", json_integer((json_int_t)finding->variable_start));
    return json_pack("{s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "kind",
                     rb_kind_name(finding->kind), "message", rb_json_text(finding->message),
                     "locations", rb_json_texts(locations), "key", rb_json_hex(finding->key),
                     "object", rb_json_text(finding->object), "variable",
                     rb_json_text(finding->variable), "variable_module",
                     rb_json_text(finding->variable_module), "within", within, "guard",
                     rb_json_text(finding->guard), "locking", rb_json_text(finding->locking),
                     "needs", rb_needs_to_json(finding->needs), "cause",
                     texts_or_null(finding->cause), "parties", parties);
}

struct rb_finding *rb_finding_from_json(struct rb_reader *reader, const json_t *json) {
    struct rb_finding *finding = rb_finding_new();
    finding->kind = rb_read_kind(reader, json, "kind");
    finding->key = rb_read_hex(reader, json, "key");
    finding->message = g_strdup(rb_read_text(reader, json, "message"));
    finding->object = rb_read_optional_text(reader, json, "object");
    finding->variable = rb_read_optional_text(reader, json, "variable");
    finding->variable_module = rb_read_optional_text(reader, json, "variable_module");
    if (rb_json_has(json, "within")) {
        const json_t *within = rb_read_object(reader, json, "within");
        finding->whole_size = rb_read_u64(reader, within, "size");
        finding->offset = json_integer_value(json_object_get(within, "offset"));
        finding->variable_start =
            rb_json_has(within, "start") ? rb_read_u64(reader, within, "start") : 0;
    }
    finding->guard = rb_read_optional_text(reader, json, "guard");
    finding->locking = rb_read_optional_text(reader, json, "locking");
    finding->needs = rb_read_needs(reader, json, "needs");
    finding->cause = read_optional_texts(reader, json, "cause");
    const json_t *parties = rb_read_array(reader, json, "parties");
    if (json_array_size(parties) > RB_MAX_PARTIES)
        rb_reader_reject(reader, "parties");
    for (size_t i = 0; i < MIN(json_array_size(parties), RB_MAX_PARTIES); i++) {
        const json_t *object = json_array_get(parties, i);
        if (rb_read_u32(reader, object, "thread") > RB_MAX_THREADS)
            rb_reader_reject(reader, "thread");
        *rb_finding_add_party(finding) = (struct rb_finding_party){
            .thread = rb_read_u32(reader, object, "thread"),
            .event = rb_read_u32(reader, object, "event"),
            .culprit = rb_read_bool(reader, object, "culprit"),
            .thread_name = g_strdup(rb_read_text(reader, object, "thread_name")),
            .role = g_strdup(rb_read_text(reader, object, "role")),
            .variable = rb_read_optional_text(reader, object, "variable"),
            .expression = rb_read_optional_text(reader, object, "expression"),
            .call = rb_read_optional_text(reader, object, "call"),
            .locks = read_optional_texts(reader, object, "locks"),
            .stack = rb_stack_from_json(reader, rb_read_array(reader, object, "stack")),
        };
    }
    return finding;
}
