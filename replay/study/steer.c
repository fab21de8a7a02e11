#include "replay/study/steer.h"

enum {
    REACH = 160, /* actions that may be skipped, on both sides together, to fall into step again */
    IN_STEP = 3  /* equal actions in a row show that; one may be another round of a loop */
};

struct step {
    const struct rb_action *action;
    uint32_t place; /* in the order that is meant */
    bool is_matched;
};

/* One thread's steps. */
struct lane {
    GArray *meant;
    GArray *done;
    guint next_meant; /* the first that comes after every match */
    guint next_done;
    uint32_t place;
};

static struct step *step_at(const GArray *steps, guint index) {
    return &g_array_index(steps, struct step, index);
}

static void clear_lane(void *data) {
    g_array_unref(((struct lane *)data)->meant);
    g_array_unref(((struct lane *)data)->done);
}

static struct lane *lane_of(GArray *lanes, uint32_t thread) {
    while (lanes->len <= thread) {
        struct lane lane = {.meant = g_array_new(false, false, sizeof(struct step)),
                            .done = g_array_new(false, false, sizeof(struct step))};
        g_array_append_val(lanes, lane);
    }
    return &g_array_index(lanes, struct lane, thread);
}

static bool are_alike(const struct rb_action *a, const struct rb_action *b, bool by_address) {
    return a->site == b->site && (a->op == b->op || a->op == RB_OP_COUNT) &&
           (!by_address || a->address == b->address);
}

static bool are_in_step(const struct lane *lane, guint meant, guint done) {
    guint count = 0;
    for (; count < IN_STEP && meant + count < lane->meant->len && done + count < lane->done->len;
         count++)
        if (!are_alike(step_at(lane->meant, meant + count)->action,
                       step_at(lane->done, done + count)->action, count == 0))
            return false;
    return count > 0;
}

/* Moves both on by as little as brings them into step. */
static bool fall_into_step(const struct lane *lane, guint *meant, guint *done) {
    for (guint skipped = 0; skipped <= REACH; skipped++)
        for (guint of_meant = 0; of_meant <= skipped; of_meant++)
            if (are_in_step(lane, *meant + of_meant, *done + skipped - of_meant)) {
                *meant += of_meant;
                *done += skipped - of_meant;
                return true;
            }
    return false;
}

/* Once in step, a site is enough, since the heap may hand out other blocks. */
static void match(struct lane *lane) {
    for (guint meant = 0, done = 0; meant < lane->meant->len && done < lane->done->len;
         meant++, done++) {
        const struct rb_action *a = step_at(lane->meant, meant)->action,
                               *b = step_at(lane->done, done)->action;
        if (!are_alike(a, b, a->op > RB_OP_OPAQUE) && !fall_into_step(lane, &meant, &done) &&
            !are_alike(a, b, false)) {
            lane->next_meant = lane->meant->len;
            return;
        }
        *step_at(lane->done, done) = *step_at(lane->meant, meant);
        step_at(lane->done, done)->is_matched = true;
        lane->next_meant = meant + 1;
    }
}

/* What was not meant to happen runs as soon as it can: after what it followed on its object. */
static void place_steps(GArray *lanes, const struct rb_action_log *attempt, GArray *steps) {
    g_autoptr(GHashTable) last_places = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < attempt->actions->len; i++) {
        const struct rb_action *action = rb_action_at(attempt, i);
        if (action->continues)
            continue;
        struct lane *lane = lane_of(lanes, action->thread);
        struct step step = *step_at(lane->done, lane->next_done++);
        void *object = GSIZE_TO_POINTER(action->address);
        if (!step.is_matched && action->op > RB_OP_FREE)
            step.place = GPOINTER_TO_UINT(g_hash_table_lookup(last_places, object));
        step.place = lane->place = MAX(step.place, lane->place);
        if (action->op > RB_OP_FREE && action->address != 0)
            g_hash_table_insert(last_places, object, GUINT_TO_POINTER(step.place));
        g_array_append_val(steps, step);
    }
}

static int earlier_first(const void *left, const void *right) {
    const struct step *a = left, *b = right;
    return (a->place > b->place) - (a->place < b->place);
}

struct rb_full_plan *rb_steer(const struct rb_action_log *log, const GArray *order,
                              const struct rb_action_log *attempt) {
    g_autoptr(GArray) lanes = g_array_new(false, false, sizeof(struct lane));
    g_array_set_clear_func(lanes, clear_lane);
    for (guint i = 0; i < order->len; i++) {
        struct step step = {rb_action_at(log, g_array_index(order, uint32_t, i)), .place = i};
        if (!step.action->continues)
            g_array_append_val(lane_of(lanes, step.action->thread)->meant, step);
    }
    for (guint i = 0; attempt != NULL && i < attempt->actions->len; i++) {
        struct step step = {.action = rb_action_at(attempt, i)};
        if (!step.action->continues)
            g_array_append_val(lane_of(lanes, step.action->thread)->done, step);
    }
    for (guint thread = 0; thread < lanes->len; thread++)
        match(lane_of(lanes, thread));

    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(struct step));
    if (attempt != NULL)
        place_steps(lanes, attempt, steps);
    for (guint thread = 0; thread < lanes->len; thread++) {
        const struct lane *lane = lane_of(lanes, thread);
        for (guint i = lane->next_meant; i < lane->meant->len; i++) {
            struct step step = {step_at(lane->meant, i)->action,
                                .place = MAX(step_at(lane->meant, i)->place, lane->place)};
            g_array_append_val(steps, step);
        }
    }
    g_array_sort(steps, earlier_first); /* it is stable */
    struct rb_full_plan *plan = rb_log_empty_plan(log);
    for (guint i = 0; i < steps->len; i++)
        rb_plan_add_action(plan, step_at(steps, i)->action);
    return plan;
}
