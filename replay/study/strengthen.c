/* Begins with seq_cst on every line that has a weaker order, and takes back all that no known
 * failing schedule needs. Mending one schedule is not enough: its mirror image, with the threads'
 * parts exchanged, may still fail. So a search then looks for another, which joins the known ones.
 */
#include "replay/study/strengthen.h"

#include "replay/base/text.h"
#include "replay/study/witness.h"

#include <string.h>

enum { MOST_SEARCHES = 12, AS_WRITTEN = __ATOMIC_RELAXED };

static const char *const order_names[] = {[__ATOMIC_ACQUIRE] = "acquire",
                                          [__ATOMIC_RELEASE] = "release",
                                          [__ATOMIC_ACQ_REL] = "acq_rel",
                                          [__ATOMIC_SEQ_CST] = "seq_cst"};

/* A line of the user's source, which the library knows as an atomic under each chain of calls. */
struct line {
    const struct rb_frame *frame;
    GArray *keys;     /* uint64_t */
    uint32_t written; /* the order that the program gives it */
    uint32_t order;   /* and that of the experiment */
    bool is_fence;
};

struct search {
    struct rb_study *study;
    GPtrArray *failing; /* struct rb_full_plan */
    GArray *lines;
    GHashTable *keys; /* of all lines */
};

static struct line *line_at(const struct search *search, guint index) {
    return &g_array_index(search->lines, struct line, index);
}

static void clear_line(void *data) {
    struct line *line = data;
    g_free((void *)line->frame);
    g_array_unref(line->keys);
}

static GArray *orders_of(const struct search *search) {
    GArray *orders = g_array_new(false, false, sizeof(struct rb_atomic_order));
    for (guint i = 0; i < search->lines->len; i++) {
        const struct line *line = line_at(search, i);
        for (guint k = 0; k < line->keys->len && line->order != AS_WRITTEN; k++) {
            struct rb_atomic_order order = {g_array_index(line->keys, uint64_t, k),
                                            .order = line->order};
            g_array_append_val(orders, order);
        }
    }
    return orders;
}

static void send_orders(const struct search *search) {
    g_autoptr(GArray) orders = orders_of(search);
    rb_encode_orders(rb_session_requests(search->study->session), orders);
}

static void set_all(struct search *search, uint32_t order) {
    for (guint i = 0; i < search->lines->len; i++)
        line_at(search, i)->order = order;
}

/* ---- Lines ---- */

static struct line *line_of(struct search *search, const struct rb_frame *frame) {
    for (guint i = 0; i < search->lines->len; i++) {
        const struct rb_frame *known = line_at(search, i)->frame;
        if (known->path == frame->path && known->line == frame->line &&
            (frame->path != NULL || known->offset == frame->offset))
            return line_at(search, i);
    }
    struct line line = {g_memdup2(frame, sizeof *frame),
                        .keys = g_array_new(false, false, sizeof(uint64_t))};
    g_array_append_val(search->lines, line);
    return line_at(search, search->lines->len - 1);
}

static bool is_fence(const struct rb_execution *logged, uint32_t event) {
    for (guint i = event - 1; i < logged->events->len; i++)
        if (g_array_index(logged->events, struct rb_event_reply, i).number == event)
            return g_array_index(logged->events, struct rb_event_reply, i).op == RB_OP_FENCE;
    return false;
}

/* Adds the weak atomics that `plan` reaches under the present orders. */
static void add_lines(struct search *search, const struct rb_full_plan *plan) {
    struct rb_study *study = search->study;
    send_orders(search);
    RB_OWNED(rb_execution) logged = rb_experiment(study, plan, RB_LIST_ORDERS | RB_LOG_EVENTS);
    if (logged == NULL)
        return;
    g_autoptr(GArray) fresh = g_array_new(false, false, sizeof(struct rb_atomic_order));
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(uint32_t));
    for (guint i = 0; i < logged->orders->len; i++) {
        const struct rb_atomic_order *order =
            &g_array_index(logged->orders, struct rb_atomic_order, i);
        if (g_hash_table_size(search->keys) < RB_MAX_ORDERS &&
            g_hash_table_add(search->keys, GSIZE_TO_POINTER(order->key))) {
            g_array_append_vals(fresh, order, 1);
            g_array_append_val(events, order->event);
        }
    }
    RB_OWNED(rb_execution)
    stacks =
        fresh->len ? rb_execute(study->session, plan, RB_LENIENT, events, &study->error) : NULL;
    for (guint i = 0; stacks != NULL && i < fresh->len; i++) {
        const struct rb_atomic_order *order = &g_array_index(fresh, struct rb_atomic_order, i);
        g_autoptr(GPtrArray) stack =
            rb_execution_stack(stacks, rb_session_symbols(study->session), order->event);
        if (stack->len == 0)
            continue;
        struct line *line = line_of(search, rb_stack_location(stack));
        g_array_append_val(line->keys, order->key);
        line->written = order->order;
        line->is_fence |= is_fence(logged, order->event);
    }
}

/* ---- The least that mends the known schedules ---- */

static bool mends_all(struct search *search) {
    send_orders(search);
    for (guint i = search->failing->len; i-- > 0;) {
        RB_OWNED(rb_execution)
        execution = rb_experiment(search->study, search->failing->pdata[i], 0);
        if (execution == NULL || rb_execution_find(execution, search->study->finding) != NULL)
            return false;
    }
    return true;
}

static bool does_with(struct search *search, struct line *line, uint32_t order) {
    uint32_t before = line->order;
    line->order = order;
    if (!mends_all(search))
        line->order = before;
    return line->order == order;
}

/* Fences can often do what the accesses around them can, so it matters which are taken back first.
 * Returns the number of lines that are left. */
static guint take_back(struct search *search, bool fences_first) {
    guint left = 0;
    set_all(search, __ATOMIC_SEQ_CST);
    for (int round = 0; round < 2; round++)
        for (guint i = 0; i < search->lines->len; i++)
            if (line_at(search, i)->is_fence == (fences_first == (round == 0)))
                left += !does_with(search, line_at(search, i), AS_WRITTEN);
    return left;
}

static void weaken(struct search *search, struct line *line) {
    for (uint32_t order = __ATOMIC_ACQUIRE; order < __ATOMIC_SEQ_CST; order++) {
        /* The experiment only adds to what is written, and the advice must name the sum. */
        bool is_stronger = line->written == __ATOMIC_RELAXED ||
                           (order == __ATOMIC_ACQ_REL && line->written != order);
        if (is_stronger && does_with(search, line, order))
            return;
    }
}

static void find_least(struct search *search) {
    guint without_fences = take_back(search, true);
    if (take_back(search, false) > without_fences)
        take_back(search, true);
    for (guint i = 0; i < search->lines->len; i++)
        if (line_at(search, i)->order != AS_WRITTEN)
            weaken(search, line_at(search, i));
}

/* With seq_cst everywhere a schedule may reach lines that it did not reach before. */
static bool seq_cst_mends_all(struct search *search) {
    for (guint known = 0; known != g_hash_table_size(search->keys);) {
        known = g_hash_table_size(search->keys);
        set_all(search, __ATOMIC_SEQ_CST);
        if (mends_all(search))
            return true;
        for (guint i = 0; i < search->failing->len; i++)
            add_lines(search, search->failing->pdata[i]);
    }
    return false;
}

static enum rb_mending mend(struct search *search, const struct rb_trace *trace,
                            uint32_t *schedules) {
    for (unsigned round = 0; round < MOST_SEARCHES; round++) {
        add_lines(search, search->failing->pdata[search->failing->len - 1]);
        bool can_mend = seq_cst_mends_all(search);
        if (can_mend)
            find_least(search);
        if (!rb_study_can_go_on(search->study))
            break;
        if (!can_mend)
            return RB_NO_ORDER_MENDS;
        g_autoptr(GArray) orders = orders_of(search);
        *schedules = 0;
        struct rb_full_plan *another = rb_find_counterexample(trace, orders, schedules);
        if (another == NULL)
            return *schedules > 0 ? RB_MENDS : RB_MENDING_UNKNOWN;
        g_ptr_array_add(search->failing, another);
    }
    return RB_MENDING_UNKNOWN;
}

static int compare_lines(const void *left, const void *right) {
    const struct rb_frame *a = ((const struct line *)left)->frame;
    const struct rb_frame *b = ((const struct line *)right)->frame;
    return g_strcmp0(a->file, b->file) ?: (a->line > b->line) - (a->line < b->line);
}

struct rb_strengthening rb_strengthen(struct rb_study *study, const struct rb_trace *trace,
                                      const struct rb_full_plan *plan) {
    g_autoptr(GPtrArray) failing = g_ptr_array_new_with_free_func((GDestroyNotify)rb_plan_free);
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct line));
    g_autoptr(GHashTable) keys = g_hash_table_new(NULL, NULL);
    g_array_set_clear_func(lines, clear_line);
    g_ptr_array_add(failing, rb_plan_copy(plan));
    struct search search = {study, failing, lines, keys};
    struct rb_strengthening result = {
        .lines = g_array_new(false, false, sizeof(struct rb_stronger_line))};
    result.mending = mend(&search, trace, &result.schedules);

    g_array_sort(lines, compare_lines);
    for (guint i = 0; i < lines->len && result.mending == RB_MENDS; i++) {
        const struct line *line = line_at(&search, i);
        g_autofree char *place = rb_frame_place(line->frame);
        struct rb_stronger_line stronger = {rb_intern(place), order_names[line->order]};
        if (line->order != AS_WRITTEN)
            g_array_append_val(result.lines, stronger);
    }
    set_all(&search, AS_WRITTEN);
    send_orders(&search);
    return result;
}

/* ---- In words ---- */

/* ":58" for a place in the same file as the one before. */
static const char *shortened(const char *place, const char *before) {
    const char *colon = strrchr(place, ':');
    bool is_same_file =
        colon != NULL && before != NULL && strncmp(place, before, (size_t)(colon - place) + 1) == 0;
    return is_same_file ? colon : place;
}

static void append_order(GString *text, const GArray *lines, const char *order) {
    g_autoptr(GPtrArray) places = g_ptr_array_new();
    for (guint i = 0; i < lines->len; i++)
        if (g_array_index(lines, struct rb_stronger_line, i).order == order)
            g_ptr_array_add(places, (char *)g_array_index(lines, struct rb_stronger_line, i).place);
    for (guint i = 0; i < places->len; i++) {
        if (i == 0)
            g_string_append_printf(text, "%s%s at ", text->len > 0 ? " and " : "", order);
        else
            g_string_append(text, i + 1 < places->len ? ", " : " and ");
        g_string_append(text, shortened(places->pdata[i], i > 0 ? places->pdata[i - 1] : NULL));
    }
}

const char *rb_describe_strengthening(const struct rb_strengthening *strengthening) {
    if (strengthening->mending == RB_NO_ORDER_MENDS)
        return rb_intern("No stronger memory order removes it: another schedule fails with seq_cst "
                         "everywhere. '--memory-model sc' looks for such a one.");
    if (strengthening->mending != RB_MENDS)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t order = __ATOMIC_SEQ_CST; order >= __ATOMIC_ACQUIRE; order--)
        append_order(text, strengthening->lines, order_names[order]);
    return rb_intern_printf("With %s it no longer fails, here or in %u other schedules.", text->str,
                            strengthening->schedules);
}
