#include "tools/report/timeline.h"

static json_t *place_to_json(const struct rb_frame *frame) {
    g_autofree char *place = frame != NULL ? rb_frame_place(frame) : g_strdup("?");
    return rb_json_text(place);
}

static json_t *row_to_json(const struct rb_timeline *timeline, const struct rb_row *row) {
    return json_pack("{so so so so so so sb sb}", "event",
                     row->event != 0 ? json_integer(row->event) : json_null(), "thread",
                     rb_json_text(timeline->threads->pdata[row->thread]), "what",
                     rb_json_text(row->what), "address",
                     row->size > 0 && row->address < RB_THREAD_OBJECT(0) ? rb_json_hex(row->address)
                                                                         : json_null(),
                     "location", place_to_json(rb_row_frame(row)), "locks",
                     rb_json_texts(row->locks), "preempted", (row->flags & RB_ROW_PREEMPTED) != 0,
                     "stale", (row->flags & RB_ROW_STALE) != 0);
}

static json_t *end_to_json(const struct rb_timeline *timeline, const struct rb_row *row) {
    json_t *json = row_to_json(timeline, row), *stack = json_array();
    for (size_t i = 0; i < row->stack->len; i++)
        json_array_append_new(stack, place_to_json(row->stack->pdata[i]));
    json_object_set_new(json, "stack", stack);
    return json;
}

static json_t *link_to_json(const struct rb_timeline *timeline, const struct rb_link *link) {
    const struct rb_row *first = rb_row_at(timeline, link->first);
    const struct rb_row *then = rb_row_at(timeline, link->then);
    return json_pack("{so so so s[oo]}", "first", place_to_json(rb_row_frame(first)), "then",
                     place_to_json(rb_row_frame(then)), "text", rb_json_text(link->text), "events",
                     end_to_json(timeline, first), end_to_json(timeline, then));
}

static json_t *strengthening_to_json(const GArray *lines) {
    json_t *json = json_array();
    for (guint i = 0; lines != NULL && i < lines->len; i++) {
        const struct rb_stronger_line *line = &g_array_index(lines, struct rb_stronger_line, i);
        json_array_append_new(json, json_pack("{so ss}", "location", rb_json_text(line->place),
                                              "order", line->order));
    }
    return json;
}

json_t *rb_timeline_to_json(const struct rb_timeline *timeline, bool all) {
    json_t *cause = json_array(), *events = json_array();
    for (size_t i = 0; i < timeline->cause->len; i++)
        json_array_append_new(
            cause, link_to_json(timeline, &g_array_index(timeline->cause, struct rb_link, i)));
    for (size_t i = 0; i < timeline->rows->len; i++)
        if (all || (rb_row_at(timeline, i)->flags & RB_ROW_MATTERS) != 0)
            json_array_append_new(events, row_to_json(timeline, rb_row_at(timeline, i)));
    json_t *order = timeline->order == RB_ORDER_UNKNOWN
                        ? json_null()
                        : json_boolean(timeline->order == RB_ORDER_MATTERS);
    return json_pack("{si so so sb so so so so}", "format", RB_FORMAT, "finding",
                     timeline->finding != NULL ? rb_finding_to_json(timeline->finding)
                                               : json_null(),
                     "depends_on_order", order, "sure", timeline->is_sure, "cause", cause,
                     "strengthening", strengthening_to_json(timeline->strengthening), "notes",
                     rb_json_texts(timeline->notes), "events", events);
}
