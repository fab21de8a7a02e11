/* The page is the files of html/ around one JSON object. Texts, phrases, frames, stacks and sets of
 * locks are each listed once, and the rows are columns of indices into those lists. */
#include "tools/report/timeline.h"

#include "replay/base/embed.h"
#include "replay/base/file.h"
#include "replay/base/text.h"
#include "replay/symbols/source.h"
#include "replay/trace/kind.h"

RB_EMBED(rb_html_body, "tools/report/html/page.html");
RB_EMBED(rb_html_style, "tools/report/html/page.css");
RB_EMBED(rb_html_schedule, "tools/report/html/schedule.js");
RB_EMBED(rb_html_view, "tools/report/html/view.js");
RB_EMBED(rb_html_lanes, "tools/report/html/lanes.js");
RB_EMBED(rb_html_overview, "tools/report/html/overview.js");
RB_EMBED(rb_html_details, "tools/report/html/details.js");
RB_EMBED(rb_html_marks, "tools/report/html/marks.js");
RB_EMBED(rb_html_find, "tools/report/html/find.js");
RB_EMBED(rb_html_page, "tools/report/html/page.js");

enum {
    SOURCE_LINES = 7,   /* on each side of a frame's, as details.js shows */
    MAX_ROWS = 1000000, /* browsers cannot scroll through many more */
};

struct list {
    GHashTable *indices; /* a pointer -> 1 + its index */
    json_t *items;
};

struct document {
    const struct rb_timeline *timeline;
    struct list texts, phrases, sources, frames, stacks, lock_sets;
};

typedef json_t *describer(struct document *document, const void *item);

static json_t *index_in(struct document *document, struct list *list, const void *item,
                        describer *describe) {
    size_t found = GPOINTER_TO_SIZE(g_hash_table_lookup(list->indices, item));
    if (found == 0) {
        json_array_append_new(list->items, describe(document, item));
        found = json_array_size(list->items);
        g_hash_table_insert(list->indices, (void *)item, GSIZE_TO_POINTER(found));
    }
    return json_integer((json_int_t)found - 1);
}

static json_t *describe_text(struct document *document G_GNUC_UNUSED, const void *text) {
    return rb_json_text(text);
}

/* JavaScript's numbers have 53 bits. Memory needs 47, and the rest tell the sorts of object apart.
 */
static json_t *address_to_json(uint64_t address) {
    return json_integer((json_int_t)(address >> 60 << 47 | (address & ((UINT64_C(1) << 47) - 1))));
}

static json_t *describe_phrase(struct document *document, const void *item) {
    const struct rb_row *row = item;
    json_t *phrase = json_pack("{so}", "text", rb_json_text(row->what));
    if (row->object != NULL) {
        json_object_set_new(phrase, "object",
                            index_in(document, &document->texts, row->object, describe_text));
        json_object_set_new(phrase, "address", address_to_json(row->address));
        json_object_set_new(phrase, "size", address_to_json(row->size));
    }
    if (row->writes)
        json_object_set_new(phrase, "writes", json_true());
    if (row->period > 0) {
        json_object_set_new(phrase, "period", json_integer(row->period));
        json_object_set_new(phrase, "rounds", json_integer(row->rounds));
    }
    return phrase;
}

static guint hash_phrase(const void *item) {
    const struct rb_row *row = item;
    return g_direct_hash(row->what) * 31 + (guint)row->address;
}

static gboolean same_phrase(const void *left, const void *right) {
    const struct rb_row *a = left, *b = right;
    return a->what == b->what && a->address == b->address && a->size == b->size;
}

static json_t *describe_source(struct document *document G_GNUC_UNUSED,
                               const void *path G_GNUC_UNUSED) {
    return json_object();
}

/* The index of the frame's file, which gains the lines around the frame's; or null. */
static json_t *add_source(struct document *document, const struct rb_frame *frame) {
    if (!document->timeline->was_run || rb_source_line(frame->path, frame->line) == NULL)
        return json_null();
    json_t *index = index_in(document, &document->sources, frame->path, describe_source);
    json_t *lines = json_array_get(document->sources.items, json_integer_value(index));
    for (uint32_t line = frame->line - MIN(frame->line, SOURCE_LINES);
         line <= frame->line + SOURCE_LINES; line++) {
        const char *text = rb_source_line(frame->path, line);
        g_autofree char *number = g_strdup_printf("%u", line);
        if (text != NULL && json_object_get(lines, number) == NULL)
            json_object_set_new(lines, number, rb_json_text(text));
    }
    return index;
}

static json_t *describe_frame(struct document *document, const void *item) {
    const struct rb_frame *frame = item;
    g_autofree char *place = rb_frame_place(frame);
    return json_pack("{so so so sI sb}", "function",
                     rb_json_text(rb_short_function(frame->function)), "place", rb_json_text(place),
                     "source", add_source(document, frame), "line", (json_int_t)frame->line, "user",
                     frame->user);
}

static json_t *indices_in(struct document *document, struct list *list, const GPtrArray *items,
                          describer *describe) {
    json_t *indices = json_array();
    for (size_t i = 0; items != NULL && i < items->len; i++)
        json_array_append_new(indices, index_in(document, list, items->pdata[i], describe));
    return indices;
}

static json_t *describe_stack(struct document *document, const void *stack) {
    return indices_in(document, &document->frames, stack, describe_frame);
}

static json_t *describe_locks(struct document *document, const void *locks) {
    return indices_in(document, &document->texts, locks, describe_text);
}

static guint hash_frame(const void *item) {
    const struct rb_frame *frame = item;
    return g_direct_hash(frame->function) * 31 + frame->line;
}

static gboolean same_frame(const void *left, const void *right) {
    const struct rb_frame *a = left, *b = right;
    return a->function == b->function && a->path == b->path && a->line == b->line &&
           (a->path != NULL || a->offset == b->offset);
}

static json_t *rows_to_json(struct document *document) {
    static const char *const names[] = {"number", "thread", "what", "stack",
                                        "frame",  "locks",  "flags"};
    json_t *rows = json_object(), *columns[G_N_ELEMENTS(names)];
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        json_object_set_new(rows, names[i], columns[i] = json_array());
    for (size_t i = 0; i < document->timeline->rows->len; i++) {
        const struct rb_row *row = rb_row_at(document->timeline, i);
        json_t *cells[] = {json_integer(row->event),
                           json_integer(row->thread),
                           index_in(document, &document->phrases, row, describe_phrase),
                           index_in(document, &document->stacks, row->stack, describe_stack),
                           json_integer(row->frame),
                           index_in(document, &document->lock_sets, row->locks, describe_locks),
                           json_integer(row->flags)};
        for (size_t j = 0; j < G_N_ELEMENTS(names); j++)
            json_array_append_new(columns[j], cells[j]);
    }
    return rows;
}

static json_t *cause_to_json(const struct rb_timeline *timeline) {
    json_t *cause = json_array();
    for (size_t i = 0; i < timeline->cause->len; i++) {
        const struct rb_link *link = &g_array_index(timeline->cause, struct rb_link, i);
        json_array_append_new(cause, json_pack("{si si so}", "first", link->first, "then",
                                               link->then, "text", rb_json_text(link->text)));
    }
    return cause;
}

static json_t *document_data(const struct rb_timeline *timeline, const struct rb_trace *trace) {
    const struct rb_finding *finding = timeline->finding;
    g_autofree char *command = rb_quote_command((const char *const *)trace->program->argv);
    json_t *data = json_pack(
        "{ss so so so so so so}", "kind", finding != NULL ? rb_kind_name(finding->kind) : "passed",
        "message", rb_json_text(finding != NULL ? finding->message : "nothing was found"),
        "command", rb_json_text(command), "output", rb_json_text(trace->output), "cause",
        cause_to_json(timeline), "notes", rb_json_texts(timeline->notes), "threads",
        rb_json_texts(timeline->threads));
    json_object_set_new(data, "was_run", json_boolean(timeline->was_run));

    struct document document = {.timeline = timeline};
    const struct {
        const char *name;
        struct list *list;
    } lists[] = {{"texts", &document.texts},     {"phrases", &document.phrases},
                 {"sources", &document.sources}, {"frames", &document.frames},
                 {"stacks", &document.stacks},   {"lock_sets", &document.lock_sets}};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        struct list *list = lists[i].list;
        list->indices = list == &document.frames    ? g_hash_table_new(hash_frame, same_frame)
                        : list == &document.phrases ? g_hash_table_new(hash_phrase, same_phrase)
                                                    : g_hash_table_new(NULL, NULL);
        json_object_set_new(data, lists[i].name, list->items = json_array());
    }
    json_object_set_new(data, "rows", rows_to_json(&document));
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_hash_table_unref(lists[i].list->indices);
    return data;
}

/* JSON has '<' only in strings, where an escape keeps it from ending the script element. */
static int append_json(const char *text, size_t size, void *html) {
    for (size_t i = 0; i < size; i++)
        if (text[i] == '<')
            g_string_append(html, "\\u003c");
        else
            g_string_append_c((GString *)html, text[i]);
    return 0;
}

bool rb_save_html(const struct rb_timeline *timeline, const struct rb_trace *trace,
                  const char *path, GError **error) {
    if (timeline->rows->len > MAX_ROWS)
        return rb_fail(
            error, RB_STATUS_UNABLE,
            "the schedule has %u rows, and a page holds %d; shrink it, or leave --html out",
            timeline->rows->len, MAX_ROWS);
    g_autoptr(json_t) data = document_data(timeline, trace);
    g_autoptr(GString) html = g_string_new(NULL);
    g_string_printf(html,
                    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                    "<style>\n%s</style>\n%s<script type=\"application/json\" id=\"data\">",
                    rb_html_style, rb_html_body);
    json_dump_callback(data, append_json, html, JSON_COMPACT);
    /* They share one scope, and the last one starts the page. */
    const char *const scripts[] = {rb_html_schedule, rb_html_view,  rb_html_lanes, rb_html_overview,
                                   rb_html_details,  rb_html_marks, rb_html_find,  rb_html_page};
    g_string_append(html, "</script>\n<script>\n\"use strict\";\n");
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++)
        g_string_append_printf(html, "\n%s", scripts[i]);
    g_string_append(html, "</script>\n");
    return rb_write_file(path, html->str, html->len, error);
}
