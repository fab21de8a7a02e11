#include "tools/report/timeline.h"

#include "replay/base/text.h"
#include "replay/symbols/source.h"

enum {
    MAX_LANES = 4, /* further threads share the last, and are named in each row */
    WIDEST_LANE = 32,
    WIDEST_SOURCE = 60,
    GAP = 2
};

struct table {
    struct rb_page *page;
    size_t column; /* that the line has reached */
    const struct rb_timeline *timeline;
    bool all;
    uint32_t threads[MAX_LANES];
    size_t widths[MAX_LANES];
    size_t lane_count;
    bool crowded;
    size_t place_width;
};

static bool is_shown(const struct rb_row *row, bool all) {
    return all || (row->flags & RB_ROW_MATTERS) != 0;
}

/* The number of the first pair of the cause that has this row, from 1; or 0. */
static size_t pair_of(const struct rb_timeline *timeline, uint32_t row) {
    for (size_t i = 0; i < timeline->cause->len; i++) {
        const struct rb_link *link = &g_array_index(timeline->cause, struct rb_link, i);
        if (link->first == row || link->then == row)
            return i + 1;
    }
    return 0;
}

static size_t lane_of(const struct table *table, uint32_t thread) {
    size_t lane = 0;
    while (lane < table->lane_count && table->threads[lane] != thread)
        lane++;
    return lane;
}

static bool is_shared(const struct table *table, size_t lane) {
    return table->crowded && lane >= MAX_LANES - 1;
}

static char *cell_text(const struct table *table, const struct rb_row *row) {
    const char *name = table->timeline->threads->pdata[row->thread];
    bool named = is_shared(table, lane_of(table, row->thread));
    g_autofree char *text = g_strconcat(named ? name : "", named ? " " : "", row->what, NULL);
    return rb_printable(text);
}

static char *title_text(const struct table *table, size_t lane) {
    return rb_printable(is_shared(table, lane)
                            ? "other threads"
                            : table->timeline->threads->pdata[table->threads[lane]]);
}

/* "queue.c:88", without its folder; "" if there is no frame. */
static char *place_text(const struct rb_frame *frame) {
    g_autofree char *place = frame != NULL ? rb_frame_place(frame) : g_strdup("");
    const char *slash = strrchr(place, '/');
    return rb_printable(slash != NULL ? slash + 1 : place);
}

static size_t width_of(char *text) {
    size_t width = g_utf8_strlen(text, -1);
    g_free(text);
    return width;
}

/* The threads of the cause and the failure get their lanes first. */
static void choose_lanes(struct table *table) {
    const struct rb_timeline *timeline = table->timeline;
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t i = 0; i < timeline->rows->len; i++) {
            const struct rb_row *row = rb_row_at(timeline, i);
            bool essential = pair_of(timeline, i) != 0 || (row->flags & RB_ROW_FAILURE) != 0;
            if ((pass == 0 ? !essential : !is_shown(row, table->all)) ||
                lane_of(table, row->thread) < table->lane_count)
                continue;
            if (table->lane_count == MAX_LANES)
                table->crowded = true;
            else
                table->threads[table->lane_count++] = row->thread;
        }
    for (size_t i = 1; i < table->lane_count - table->crowded; i++)
        for (size_t j = i; j > 0 && table->threads[j] < table->threads[j - 1]; j--) {
            uint32_t thread = table->threads[j];
            table->threads[j] = table->threads[j - 1];
            table->threads[j - 1] = thread;
        }
}

static void measure(struct table *table) {
    for (size_t lane = 0; lane < table->lane_count; lane++)
        table->widths[lane] = width_of(title_text(table, lane));
    for (size_t i = 0; i < table->timeline->rows->len; i++) {
        const struct rb_row *row = rb_row_at(table->timeline, i);
        if (!is_shown(row, table->all))
            continue;
        size_t *width = &table->widths[MIN(lane_of(table, row->thread), MAX_LANES - 1)];
        size_t cell = width_of(cell_text(table, row)),
               place = width_of(place_text(rb_row_frame(row)));
        *width = MAX(*width, MIN(cell, WIDEST_LANE));
        table->place_width = MAX(table->place_width, place);
    }
}

/* Adds `text`, which it frees, at `column`; or a little after what is there if that is too long. */
static void put(struct table *table, size_t column, enum rb_style style, char *text) {
    size_t start = MAX(column, table->column + (table->column > 0 ? 1 : 0));
    if (*text != '\0') {
        rb_page_add(table->page, RB_PLAIN, "%*s", (int)(start - table->column), "");
        rb_page_add(table->page, style, "%s", text);
        table->column = start + g_utf8_strlen(text, -1);
    }
    g_free(text);
}

static void end_line(struct table *table) {
    rb_page_newline(table->page);
    table->column = 0;
}

static size_t column_of(const struct table *table, size_t lane) {
    size_t column = strlen("(1) 1234567") + GAP;
    for (size_t i = 0; i < lane; i++)
        column += table->widths[i] + GAP;
    return column;
}

static void write_row(struct table *table, uint32_t index) {
    const struct rb_row *row = rb_row_at(table->timeline, index);
    size_t pair = pair_of(table->timeline, index), end = column_of(table, table->lane_count);
    size_t column = column_of(table, MIN(lane_of(table, row->thread), MAX_LANES - 1));
    bool fails = (row->flags & RB_ROW_FAILURE) != 0;
    enum rb_style style = fails ? RB_BAD : pair != 0 ? RB_NOTABLE : RB_PLAIN;

    put(table, 0, style, pair != 0 ? g_strdup_printf("(%zu)", pair) : g_strdup(fails ? "!!!" : ""));
    put(table, strlen("(1) "), RB_FAINT,
        row->event != 0 ? g_strdup_printf("%7u", row->event)
                        : g_strdup((row->flags & RB_ROW_FUTURE) != 0 ? "not yet" : ""));
    put(table, column, style, cell_text(table, row));
    put(table, end, RB_PLAIN, place_text(rb_row_frame(row)));
    if (table->timeline->was_run) {
        g_autofree char *source = rb_printable(rb_source_of(rb_row_frame(row)));
        put(table, end + table->place_width + GAP, RB_FAINT,
            g_utf8_substring(source, 0, MIN(g_utf8_strlen(source, -1), WIDEST_SOURCE)));
    }
    end_line(table);
    if ((row->flags & RB_ROW_PREEMPTED) != 0) {
        put(table, column, RB_FAINT, g_strdup("-- preempted --"));
        end_line(table);
    }
}

/* Rows that are left out, one after another. html/view.js says the same of them. */
struct gap {
    uint32_t writes;
    uint32_t switches;     /* those into it and out of it too */
    GPtrArray *of_cause;   /* the objects of the cause that it writes */
    GPtrArray *bystanders; /* its threads, but for those of the rows around it */
};

static void add_once(GPtrArray *names, const char *name) {
    if (!g_ptr_array_find(names, name, NULL))
        g_ptr_array_add(names, (char *)name);
}

static void count_write(struct gap *gap, const struct rb_timeline *timeline, uint32_t index,
                        uint32_t times) {
    const struct rb_row *row = rb_row_at(timeline, index);
    gap->writes += row->writes ? times : 0;
    for (size_t i = 0; i < timeline->cause->len && row->writes; i++) {
        const struct rb_link *link = &g_array_index(timeline->cause, struct rb_link, i);
        if (rb_rows_overlap(row, rb_row_at(timeline, link->first)))
            add_once(gap->of_cause, rb_row_at(timeline, link->first)->object);
    }
}

static void count_writes(struct gap *gap, const struct rb_timeline *timeline, uint32_t first,
                         uint32_t end) {
    for (uint32_t i = first; i < end; i++) {
        const struct rb_row *row = rb_row_at(timeline, i);
        count_write(gap, timeline, i, 1);
        for (uint32_t j = i - MIN(i, row->period); j < i; j++)
            count_write(gap, timeline, j, row->rounds);
    }
}

static void count_switches(struct gap *gap, const struct rb_timeline *timeline, uint32_t first,
                           uint32_t end) {
    uint32_t before = first - MIN(first, 1), after = MIN(end, timeline->rows->len - 1);
    uint32_t from = rb_row_at(timeline, before)->thread, to = rb_row_at(timeline, after)->thread;
    for (uint32_t i = before; i <= after; i++) {
        uint32_t thread = rb_row_at(timeline, i)->thread;
        gap->switches += i > before && thread != rb_row_at(timeline, i - 1)->thread;
        if ((first == 0 || thread != from) && (after < end || thread != to))
            add_once(gap->bystanders, timeline->threads->pdata[thread]);
    }
    if (first > 0 && after == end && gap->switches == 1)
        gap->switches = 0; /* the columns show that one */
}

static void append_names(GString *text, const char *lead, const GPtrArray *names) {
    enum { NAMED = 3 };
    for (size_t i = 0; i < MIN(names->len, NAMED); i++)
        g_string_append_printf(text, "%s%s", i == 0 ? lead : ", ", (const char *)names->pdata[i]);
    if (names->len > NAMED)
        g_string_append_printf(text, " and %u more", names->len - NAMED);
    if (names->len > 0)
        g_string_append_c(text, ')');
}

/* Without this line, the rows around a gap would seem to follow each other. */
static void write_gap(struct table *table, uint32_t first, uint32_t end) {
    g_autoptr(GPtrArray) of_cause = g_ptr_array_new();
    g_autoptr(GPtrArray) bystanders = g_ptr_array_new();
    struct gap gap = {.of_cause = of_cause, .bystanders = bystanders};
    count_writes(&gap, table->timeline, first, end);
    count_switches(&gap, table->timeline, first, end);

    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%u row%s hidden", end - first, rb_plural(end - first));
    if (gap.writes > 0)
        g_string_append_printf(text, ", %u write%s", gap.writes, rb_plural(gap.writes));
    append_names(text, " (including ", of_cause);
    if (gap.switches > 0)
        g_string_append_printf(text, ", %u switch%s", gap.switches, gap.switches > 1 ? "es" : "");
    append_names(text, " (ran: ", bystanders);
    put(table, strlen("(1) 1234"), RB_FAINT, g_strdup("..."));
    put(table, column_of(table, 0), of_cause->len > 0 ? RB_NOTABLE : RB_FAINT,
        rb_printable(text->str));
    end_line(table);
}

/* The calls around the line that the cause names, unless that is a thread's whole stack. */
static void write_calls(struct table *table, uint32_t index) {
    enum { SHOWN_CALLS = 8 };
    const struct rb_row *row = rb_row_at(table->timeline, index);
    g_autoptr(GString) calls = g_string_new(NULL);
    size_t count = 0;
    for (size_t i = 0; i < row->stack->len && count < SHOWN_CALLS; i++) {
        const struct rb_frame *frame = row->stack->pdata[i];
        if (!frame->user)
            continue;
        g_autofree char *place = place_text(frame);
        if (count++ == 0)
            g_string_append(calls, rb_short_function(frame->function));
        g_string_append_printf(calls, count > 1 ? " < %s" : " %s", place);
    }
    if (count > 1)
        rb_page_line(table->page, RB_FAINT, "    %s: %s",
                     (const char *)table->timeline->threads->pdata[row->thread], calls->str);
}

static void write_cause(struct table *table) {
    const struct rb_timeline *timeline = table->timeline;
    for (size_t i = 0; i < timeline->cause->len; i++) {
        const struct rb_link *link = &g_array_index(timeline->cause, struct rb_link, i);
        rb_page_add(table->page, RB_NOTABLE, "(%zu) ", i + 1);
        rb_page_line(table->page, RB_STRONG, "%s", link->text);
        write_calls(table, link->first);
        write_calls(table, link->then);
    }
    for (size_t i = 0; i < timeline->notes->len; i++)
        rb_page_line(table->page, RB_PLAIN, "%s", (const char *)timeline->notes->pdata[i]);
}

void rb_write_timeline(struct rb_page *page, const struct rb_timeline *timeline, bool all) {
    struct table table = {.page = page, .timeline = timeline, .all = all};
    choose_lanes(&table);
    measure(&table);
    rb_page_newline(page);
    write_cause(&table);
    rb_page_newline(page);

    put(&table, strlen("(1)   "), RB_FAINT, g_strdup("event"));
    for (size_t lane = 0; lane < table.lane_count; lane++)
        put(&table, column_of(&table, lane), RB_STRONG, title_text(&table, lane));
    end_line(&table);
    uint32_t hidden = 0;
    for (uint32_t i = 0; i < timeline->rows->len; i++) {
        uint32_t first = i;
        while (i < timeline->rows->len && !is_shown(rb_row_at(timeline, i), all))
            i++;
        hidden += i - first;
        if (i > first)
            write_gap(&table, first, i);
        if (i < timeline->rows->len)
            write_row(&table, i);
    }
    if (hidden > 0) {
        rb_page_newline(page);
        rb_page_line(page, RB_FAINT,
                     "--all shows %u more row%s; --html FILE adds stacks and locks.", hidden,
                     rb_plural(hidden));
    }
}
