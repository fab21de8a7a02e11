#include "replay/study/stale.h"

#include "replay/base/text.h"
#include "replay/study/steer.h"
#include "replay/study/swap.h"
#include "replay/symbols/expression.h"

#include <inttypes.h>

/* A failure that still has more after the others were dropped is of no use to list or reorder. */
enum { MOST_LOADS = 4 };

/* ---- Fewer of them ---- */

/* Frees `candidate`. Replaces *best with what it led to, if that fails with fewer stale loads. */
static bool attempt(struct rb_study *study, struct rb_full_plan **best,
                    struct rb_full_plan *candidate) {
    RB_OWNED(rb_execution) execution = rb_experiment(study, candidate, 0);
    rb_plan_free(candidate);
    if (execution == NULL || rb_execution_find(execution, study->finding) == NULL ||
        rb_plan_stale_loads(execution->plan) >= rb_plan_stale_loads(*best))
        return false;
    rb_plan_free(*best);
    *best = rb_plan_copy(execution->plan);
    return true;
}

/* Without its stale loads from the `first` on, up to `end`. */
static struct rb_full_plan *without(const struct rb_full_plan *plan, uint32_t first, uint32_t end) {
    struct rb_full_plan *fewer = rb_plan_copy(plan);
    g_array_set_size(fewer->choices, 0);
    for (guint i = 0, number = 0; i < plan->choices->len; i++) {
        const struct rb_choice *choice = &g_array_index(plan->choices, struct rb_choice, i);
        bool is_stale = choice->kind == RB_CHOICE_STALE_LOAD;
        if (!is_stale || number < first || number >= end)
            g_array_append_vals(fewer->choices, choice, 1);
        number += is_stale;
    }
    return fewer;
}

struct rb_full_plan *rb_drop_stale_loads(struct rb_study *study, const struct rb_full_plan *plan) {
    struct rb_full_plan *best = rb_plan_copy(plan);
    for (uint32_t width = rb_plan_stale_loads(best); width > 0;
         width = width > 1 ? (width + 1) / 2 : 0)
        for (uint32_t first = 0; first < rb_plan_stale_loads(best) && rb_study_can_go_on(study);)
            if (!attempt(study, &best, without(best, first, first + width)))
                first += width;
    return best;
}

static int index_of(const struct rb_full_plan *plan, const struct rb_stale_reply *stale) {
    for (guint i = 0; i < plan->choices->len; i++) {
        const struct rb_choice *choice = &g_array_index(plan->choices, struct rb_choice, i);
        if (choice->kind == RB_CHOICE_STALE_LOAD && choice->thread == stale->choice.thread &&
            choice->ordinal == stale->choice.ordinal)
            return (int)i;
    }
    return -1;
}

bool rb_plan_has_stale_load(const struct rb_full_plan *plan, const struct rb_stale_reply *stale) {
    return index_of(plan, stale) >= 0;
}

static bool move_ahead(struct rb_study *study, struct rb_full_plan **best,
                       const struct rb_action_log *log, const struct rb_stale_reply *stale) {
    struct rb_action_pair pair = {rb_log_find(log, stale->missed.event),
                                  rb_log_find(log, stale->load.event), 0};
    if (pair.first == RB_NO_ACTION || pair.then == RB_NO_ACTION)
        return false;
    for (enum rb_swap_way way = RB_SWAP_ALONE; way <= RB_SWAP_EVERYONE; way++) {
        g_autoptr(GArray) order = rb_swap(log, pair, way);
        struct rb_full_plan *plan = rb_steer(log, order, NULL);
        if (rb_plan_has_stale_load(plan, stale))
            g_array_remove_index(plan->choices, (guint)index_of(plan, stale));
        if (attempt(study, best, plan))
            return true;
    }
    return false;
}

static bool move_one_ahead(struct rb_study *study, struct rb_full_plan **best) {
    uint32_t count = rb_plan_stale_loads(*best);
    RB_OWNED(rb_execution)
    execution = count > 0 && count <= MOST_LOADS ? rb_logged_experiment(study, *best) : NULL;
    if (execution == NULL)
        return false;
    RB_OWNED(rb_action_log) log = rb_log_new(execution);
    for (guint i = 0; i < execution->stale_loads->len; i++)
        if (move_ahead(study, best, log,
                       &g_array_index(execution->stale_loads, struct rb_stale_reply, i)))
            return true;
    return false;
}

struct rb_full_plan *rb_avoid_stale_loads(struct rb_study *study, const struct rb_full_plan *plan) {
    struct rb_full_plan *best = rb_drop_stale_loads(study, plan);
    while (move_one_ahead(study, &best))
        continue;
    return best;
}

/* ---- In words ---- */

static const char *place_of(const GPtrArray *stack) {
    if (stack == NULL || stack->len == 0)
        return NULL;
    g_autofree char *place = rb_frame_place(rb_stack_location(stack));
    return rb_intern(place);
}

static const char *at(const GPtrArray *stack) {
    return place_of(stack) != NULL ? rb_intern_printf(" at %s", place_of(stack)) : "";
}

/* The type is not known. A small negative number is likelier than a huge one, and a large one of 8
 * bytes is mostly a pointer. */
static const char *value_text(uint64_t value, uint64_t size, const char *otherwise) {
    if (size == 0 || size > sizeof value)
        return otherwise;
    unsigned unused = 64 - 8 * (unsigned)size;
    int64_t number = size < sizeof(int) ? (int64_t)value : (int64_t)(value << unused) >> unused;
    return number == (int32_t)number ? rb_intern_printf("%" PRId64, number)
                                     : rb_intern_printf("0x%" PRIx64, value);
}

const char *rb_describe_stale_load(const struct rb_stale_reply *stale, const char *object,
                                   struct rb_stale_stacks stacks) {
    const char *origin =
        stale->read.event == 0
            ? "its initial value"
            : rb_intern_printf("stored by %s%s", stale->read.thread_name, at(stacks.read));
    return rb_intern_printf(
        "%s loads %s%s and gets %s (%s), though %s has stored %s%s", stale->load.thread_name,
        object != NULL ? object : "an atomic", at(stacks.load),
        value_text(stale->read.value, stale->size, "an old value"), origin,
        stale->missed.thread_name, value_text(stale->missed.value, stale->size, "another"),
        at(stacks.missed));
}

static struct rb_need need_of(const struct rb_stale_reply *stale,
                              const struct rb_execution *execution, struct rb_symbols *symbols) {
    g_autoptr(GPtrArray) load = rb_execution_stack(execution, symbols, stale->load.event);
    g_autoptr(GPtrArray) read = rb_execution_stack(execution, symbols, stale->read.event);
    g_autoptr(GPtrArray) missed = rb_execution_stack(execution, symbols, stale->missed.event);
    struct rb_global global;
    const char *object =
        rb_symbols_global(symbols, stale->address, &global)
            ? rb_name_within(&global, stale->size)
            : rb_expression_of(load, (struct rb_use){RB_USE_READ, .size = stale->size});
    const char *text =
        rb_describe_stale_load(stale, object, (struct rb_stale_stacks){load, read, missed});
    return (struct rb_need){RB_CHOICE_STALE_LOAD,
                            .text = rb_intern_printf("a stale load: %s", text), place_of(load),
                            place_of(read), place_of(missed)};
}

void rb_add_stale_needs(struct rb_session *session, const struct rb_full_plan *plan,
                        GArray *needs) {
    RB_OWNED(rb_execution) first = rb_execute(session, plan, RB_LENIENT, NULL, NULL);
    if (first == NULL)
        return;
    GArray *loads = first->stale_loads;
    g_array_remove_range(loads, 0, loads->len - MIN(loads->len, MOST_LOADS));
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (guint i = 0; i < loads->len; i++) {
        const struct rb_stale_reply *stale = &g_array_index(loads, struct rb_stale_reply, i);
        g_array_append_vals(
            events, ((uint32_t[]){stale->load.event, stale->read.event, stale->missed.event}), 3);
    }
    RB_OWNED(rb_execution) second = rb_execute(session, plan, RB_LENIENT, events, NULL);
    for (guint i = 0; second != NULL && i < loads->len; i++) {
        struct rb_need need = need_of(&g_array_index(loads, struct rb_stale_reply, i), second,
                                      rb_session_symbols(session));
        g_array_append_val(needs, need);
    }
}
