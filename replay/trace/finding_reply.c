#include "replay/trace/finding_reply.h"

#include "replay/base/text.h"
#include "replay/symbols/expression.h"

#include <inttypes.h>
#include <string.h>

/* As in "7,680 bytes". 0 if the text has no number. */
static uint64_t first_number_in(const char *text) {
    uint64_t number = 0;
    for (text += strcspn(text, G_CSET_DIGITS); g_ascii_isdigit(*text) || *text == ','; text++)
        number = *text == ',' ? number : number * 10 + g_ascii_digit_value(*text);
    return number;
}

/* Whether the role is an access, or a call on some object; and if so, of which kind. */
static bool read_role(const char *role, struct rb_use *use) {
    static const struct {
        const char *words;
        enum rb_use_kind kind;
    } verbs[] = {{"read", RB_USE_READ},         {"wr", RB_USE_WRITE},    {"free", RB_USE_WRITE},
                 {"holds a lock", RB_USE_LOCK}, {"waits", RB_USE_OTHER}, {"close", RB_USE_OTHER},
                 {"use", RB_USE_OTHER},         {"spins", RB_USE_READ}};
    const char *verb = g_str_has_prefix(role, "atomically ") ? strchr(role, ' ') + 1 : role;
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
        if (!g_str_has_prefix(verb, verbs[i].words))
            continue;
        bool is_access = verbs[i].kind <= RB_USE_WRITE;
        *use = (struct rb_use){strstr(role, " holds") != NULL ? RB_USE_LOCK : verbs[i].kind,
                               .size = is_access ? first_number_in(role) : 0};
        return true;
    }
    return false;
}

static void add_party(struct rb_finding *finding, const struct rb_party *sent,
                      struct rb_symbols *symbols) {
    struct rb_global global;
    bool is_global = rb_symbols_global(symbols, sent->address, &global);
    const char *call = sent->frame_count > 0 ? rb_symbols_call(symbols, sent->frames[0]) : NULL;
    struct rb_finding_party *party = rb_finding_add_party(finding);
    *party = (struct rb_finding_party){
        .thread = sent->thread,
        .event = sent->event,
        .culprit = sent->culprit != 0,
        .thread_name = g_utf8_make_valid(sent->thread_name, -1),
        .role = g_utf8_make_valid(sent->role, -1),
        .variable = is_global ? g_strdup(rb_name_within(&global, 0)) : NULL,
        .call = finding->kind == RB_DATA_RACE && sent->culprit ? g_strdup(call) : NULL,
        .stack = rb_symbols_stack(symbols, sent->frames, sent->frame_count),
        .address = sent->address,
        .site = sent->frame_count > 0 ? sent->frames[0] : 0,
    };
    struct rb_use use;
    g_auto(GStrv) parts = g_strsplit(party->role, RB_BEFORE_TASK, 2);
    if (*parts != NULL && read_role(*parts, &use) && !g_str_has_prefix(*parts, "waits to join")) {
        use.is_within = call != NULL;
        party->expression = g_strdup(rb_expression_of(party->stack, use));
    }
}

/* A line's own access names less than a call's, such as a copy of the whole or a free. */
static const struct rb_finding_party *best_named(const struct rb_finding *finding) {
    const struct rb_finding_party *best = NULL;
    for (guint i = 0; i < finding->parties->len; i++) {
        const struct rb_finding_party *party = finding->parties->pdata[i];
        if (party->culprit && party->expression != NULL &&
            (best == NULL || (best->call != NULL && party->call == NULL)))
            best = party;
    }
    return best;
}

static char *describe_global(struct rb_finding *finding, const struct rb_global *global) {
    finding->whole_size = global->size;
    finding->offset = (int64_t)global->offset;
    const struct rb_finding_party *first = finding->parties->pdata[0], *best = best_named(finding);
    const char *name =
        best != NULL && best != first && first->call != NULL && best->call == NULL
            ? best->expression
            : rb_name_within(global, first->call != NULL ? 1 : first_number_in(first->role));
    return g_strdup_printf("%s, %s global of %" PRIu64 " byte%s", name,
                           strpbrk(name, ".[+-*") == NULL ? "a" : "in a", global->size,
                           rb_plural(global->size));
}

/* The library says "byte 88 of NAME, a heap block of 7,680 bytes", with or without the name. */
static char *describe_other(struct rb_finding *finding, const char *words) {
    const char *block = g_str_has_prefix(words, "byte ") ? g_strrstr(words, " block of ") : NULL;
    if (block != NULL) {
        finding->whole_size = first_number_in(block);
        finding->offset = g_ascii_strtoll(words + strlen("byte "), NULL, 10);
    }
    const struct rb_finding_party *best = best_named(finding);
    if (best == NULL)
        return g_strdup(words);
    if (finding->kind == RB_HEAP_OVERFLOW || g_str_has_prefix(words, "descriptor "))
        return g_strdup_printf("%s, which is %s", best->expression, words);
    return g_strdup_printf("%s, in %s", best->expression,
                           block != NULL ? strstr(words, " of ") + strlen(" of ") : words);
}

static void decode_object(struct rb_finding *finding, const struct rb_finding_reply *reply,
                          struct rb_symbols *symbols) {
    struct rb_global global;
    if (rb_symbols_global(symbols, reply->address, &global)) {
        finding->variable = g_strdup(global.name);
        finding->variable_module = g_strdup(global.module);
        finding->variable_start = global.start;
    }
    g_autofree char *words = g_utf8_make_valid(reply->object, -1);
    const struct rb_finding_party *best = best_named(finding);
    if (*words != '\0')
        finding->object = describe_other(finding, words);
    else if (finding->variable != NULL && finding->parties->len > 0)
        finding->object = describe_global(finding, &global);
    else if (reply->address != 0 && best != NULL)
        finding->object = g_strdup(best->expression);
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
            frame->column = frame->line == line ? frame->column : 0;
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
    struct rb_finding *finding = rb_finding_new();
    finding->kind = reply->kind;
    finding->key = reply->key;
    finding->address = reply->address;
    finding->message = g_strchomp(g_utf8_make_valid(reply->message, -1));
    for (uint32_t i = 0; i < reply->party_count; i++)
        add_party(finding, (const struct rb_party *)(reply + 1) + i, symbols);
    if (reply->kind == RB_ASSERTION && reply->party_count > 0)
        begin_at(((struct rb_finding_party *)finding->parties->pdata[0])->stack, reply->object);
    else
        decode_object(finding, reply, symbols);
    return finding;
}
