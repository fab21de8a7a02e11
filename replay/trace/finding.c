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
    g_free(party->call);
    g_ptr_array_unref(party->stack);
    g_free(party);
}

static struct rb_finding *new_finding(void) {
    struct rb_finding *finding = g_new0(struct rb_finding, 1);
    finding->parties = g_ptr_array_new_with_free_func(free_party);
    return finding;
}

static struct rb_finding_party *add_party(struct rb_finding *finding) {
    struct rb_finding_party *party = g_new0(struct rb_finding_party, 1);
    g_ptr_array_add(finding->parties, party);
    return party;
}

static char *name_within(const struct rb_global *global) {
    if (global->offset == 0)
        return g_strdup(global->name);
    return g_strdup_printf("%s+%" PRIu64, global->name, global->offset);
}

static void decode_object(struct rb_finding *finding, const struct rb_finding_reply *reply,
                          struct rb_symbols *symbols) {
    struct rb_global global;
    if (rb_symbols_global(symbols, reply->address, &global)) {
        finding->variable = g_strdup(global.name);
        finding->variable_module = g_strdup(global.module);
    }
    if (reply->object[0] != '\0') {
        finding->object = g_utf8_make_valid(reply->object, -1);
    } else if (finding->variable != NULL) {
        g_autofree char *name = name_within(&global);
        finding->object =
            g_strdup_printf("%s, %s global of %" PRIu64 " byte%s", name,
                            global.offset == 0 ? "a" : "in a", global.size, rb_plural(global.size));
    }
}

/* A framework has printed `place`, as "FILE:LINE". The stack that printed it begins there, without
 * the framework's own frames; but one that printed it later, from a buffer, says nothing. */
static void begin_at(GPtrArray *stack, const char *place) {
    const char *colon = strrchr(place, ':');
    if (colon == NULL)
        return;
    g_autofree char *path = g_utf8_make_valid(place, colon - place);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *ending = g_strconcat("/", name, NULL);
    uint32_t line = (uint32_t)g_ascii_strtoull(colon + 1, NULL, 10);
    guint first = 0;
    for (; first < stack->len; first++) {
        struct rb_frame *frame = stack->pdata[first];
        if (frame->path != NULL && g_str_has_suffix(frame->path, ending)) {
            frame->line = line;
            break;
        }
    }
    g_ptr_array_remove_range(stack, 0, first);
    if (stack->len == 0)
        rb_stack_add(stack, &(struct rb_frame){.path = rb_intern(path),
                                               .file = rb_intern(name),
                                               .module = rb_intern(""),
                                               .line = line,
                                               .user = true});
}

struct rb_finding *rb_finding_decode(const struct rb_finding_reply *reply,
                                     struct rb_symbols *symbols) {
    struct rb_finding *finding = new_finding();
    finding->kind = reply->kind;
    finding->key = reply->key;
    finding->message = g_strchomp(g_utf8_make_valid(reply->message, -1));
    const struct rb_party *sent = (const struct rb_party *)(reply + 1);
    for (uint32_t i = 0; i < reply->party_count; i++, sent++) {
        struct rb_global global;
        bool is_global = rb_symbols_global(symbols, sent->address, &global);
        bool races = reply->kind == RB_DATA_RACE && sent->culprit && sent->frame_count > 0;
        *add_party(finding) = (struct rb_finding_party){
            .thread = sent->thread,
            .event = sent->event,
            .culprit = sent->culprit != 0,
            .thread_name = g_utf8_make_valid(sent->thread_name, -1),
            .role = g_utf8_make_valid(sent->role, -1),
            .variable = is_global ? name_within(&global) : NULL,
            .call = races ? g_strdup(rb_symbols_call(symbols, sent->frames[0])) : NULL,
            .stack = rb_symbols_stack(symbols, sent->frames, sent->frame_count),
            .address = sent->address,
            .site = sent->frame_count > 0 ? sent->frames[0] : 0,
        };
    }
    if (reply->kind == RB_ASSERTION && reply->party_count > 0)
        begin_at(((struct rb_finding_party *)finding->parties->pdata[0])->stack, reply->object);
    else
        decode_object(finding, reply, symbols);
    return finding;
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

static json_t *party_to_json(const struct rb_finding_party *party) {
    return json_pack("{s:I, s:o, s:o, s:o, s:o, s:I, s:b, s:o}", "thread",
                     (json_int_t)party->thread, "thread_name", rb_json_text(party->thread_name),
                     "role", rb_json_text(party->role), "variable", rb_json_text(party->variable),
                     "call", rb_json_text(party->call), "event", (json_int_t)party->event,
                     "culprit", party->culprit, "stack", rb_stack_to_json(party->stack));
}

json_t *rb_finding_to_json(const struct rb_finding *finding) {
    json_t *parties = json_array();
    for (guint i = 0; i < finding->parties->len; i++)
        json_array_append_new(parties, party_to_json(finding->parties->pdata[i]));
    g_autoptr(GPtrArray) locations = rb_finding_locations(finding);
    return json_pack("{s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "kind",
                     rb_kind_name(finding->kind), "message", rb_json_text(finding->message),
                     "locations", rb_json_texts(locations), "key", rb_json_hex(finding->key),
                     "object", rb_json_text(finding->object), "variable",
                     rb_json_text(finding->variable), "variable_module",
                     rb_json_text(finding->variable_module), "parties", parties);
}

struct rb_finding *rb_finding_from_json(struct rb_reader *reader, const json_t *json) {
    struct rb_finding *finding = new_finding();
    finding->kind = rb_read_kind(reader, json, "kind");
    finding->key = rb_read_hex(reader, json, "key");
    finding->message = g_strdup(rb_read_text(reader, json, "message"));
    finding->object = rb_read_optional_text(reader, json, "object");
    finding->variable = rb_read_optional_text(reader, json, "variable");
    finding->variable_module = rb_read_optional_text(reader, json, "variable_module");
    const json_t *parties = rb_read_array(reader, json, "parties");
    if (json_array_size(parties) > RB_MAX_PARTIES)
        rb_reader_reject(reader, "parties");
    for (size_t i = 0; i < MIN(json_array_size(parties), RB_MAX_PARTIES); i++) {
        const json_t *object = json_array_get(parties, i);
        if (rb_read_u32(reader, object, "thread") > RB_MAX_THREADS)
            rb_reader_reject(reader, "thread");
        *add_party(finding) = (struct rb_finding_party){
            .thread = rb_read_u32(reader, object, "thread"),
            .event = rb_read_u32(reader, object, "event"),
            .culprit = rb_read_bool(reader, object, "culprit"),
            .thread_name = g_strdup(rb_read_text(reader, object, "thread_name")),
            .role = g_strdup(rb_read_text(reader, object, "role")),
            .variable = rb_read_optional_text(reader, object, "variable"),
            .call = rb_read_optional_text(reader, object, "call"),
            .stack = rb_stack_from_json(reader, rb_read_array(reader, object, "stack")),
        };
    }
    return finding;
}
