#include "replay/study/relevance.h"

enum { SCREENFUL = 36, MAX_ESSENTIALS = 16 /* whose related steps are looked for */ };

static void raise_to(uint8_t *weights, uint32_t step, enum rb_relevance weight) {
    if (step != RB_NO_STEP)
        weights[step] = MAX(weights[step], weight);
}

static GArray *essential_steps(const struct rb_explanation *explanation) {
    const struct rb_cause *cause = explanation->cause;
    GArray *steps = g_array_copy(cause->stalls);
    for (size_t i = 0; i < cause->pairs->len; i++) {
        g_array_append_val(steps, g_array_index(cause->pairs, struct rb_conflict, i).first);
        g_array_append_val(steps, g_array_index(cause->pairs, struct rb_conflict, i).then);
    }
    for (size_t i = 0; i < explanation->party_steps->len; i++) {
        const struct rb_finding_party *party = explanation->finding->parties->pdata[i];
        uint32_t step = g_array_index(explanation->party_steps, uint32_t, i);
        if (step != RB_NO_STEP && (party->culprit || explanation->finding->kind == RB_DEADLOCK))
            g_array_append_val(steps, step);
    }
    return steps;
}

static void mark_related(const struct rb_history *history, uint32_t index, uint8_t *weights) {
    const struct rb_step *essential = rb_step_at(history, index);
    for (uint32_t i = 0; i < history->steps->len; i++) {
        const struct rb_step *step = rb_step_at(history, i);
        if (step->address < essential->address + essential->size &&
            essential->address < step->address + step->size)
            raise_to(weights, i, RB_RELATED);
    }
    for (uint32_t hold = essential->held; hold != 0; hold = rb_hold_at(history, hold)->outer) {
        uint32_t taken = rb_hold_at(history, hold)->step;
        raise_to(weights, taken, RB_RELATED);
        for (uint32_t i = index; i < history->steps->len; i++) {
            const struct rb_step *step = rb_step_at(history, i);
            if (step->op == RB_OP_UNLOCK && step->address == rb_step_at(history, taken)->address) {
                raise_to(weights, i, RB_RELATED);
                break;
            }
        }
    }
}

static void mark_shared(const struct rb_history *history, uint8_t *weights) {
    g_autoptr(GArray) conflicts = rb_find_conflicts(history, 1, false);
    for (size_t i = 0; i < conflicts->len; i++) {
        raise_to(weights, g_array_index(conflicts, struct rb_conflict, i).first, RB_SHARED);
        raise_to(weights, g_array_index(conflicts, struct rb_conflict, i).then, RB_SHARED);
    }
    for (uint32_t i = 0; i < history->steps->len; i++) {
        const struct rb_step *step = rb_step_at(history, i);
        if (step->op > RB_OP_FREE)
            raise_to(weights, i, RB_SHARED);
        if (step->op == RB_OP_START || step->op == RB_OP_END)
            weights[i] = RB_BACKGROUND; /* a column's first and last rows say as much */
        if (step->preempted)
            raise_to(weights, i, RB_RELATED);
    }
}

/* Keeps the related steps that are nearest to an essential one, taking turns among those. */
static void keep_nearest(uint8_t *weights, uint32_t count, const GArray *essentials) {
    uint8_t *kept = g_malloc0(count);
    uint32_t room = SCREENFUL / 2;
    for (uint32_t distance = 1; distance < count && room > 0; distance++)
        for (size_t i = 0; i < 2 * MIN(essentials->len, MAX_ESSENTIALS) && room > 0; i++) {
            uint32_t step = g_array_index(essentials, uint32_t, i / 2);
            step += i % 2 == 0 ? -distance : distance;
            if (step < count && weights[step] == RB_RELATED && !kept[step]) {
                kept[step] = true;
                room--;
            }
        }
    for (uint32_t i = 0; i < count; i++)
        if (weights[i] != RB_ESSENTIAL && !kept[i])
            weights[i] = RB_BACKGROUND;
    g_free(kept);
}

uint8_t *rb_weigh_steps(const struct rb_explanation *explanation) {
    const struct rb_history *history = explanation->history;
    uint32_t count = history->steps->len;
    uint8_t *weights = g_malloc0(count);
    g_autoptr(GArray) essentials = essential_steps(explanation);
    mark_shared(history, weights);
    for (size_t i = 0; i < essentials->len; i++) {
        raise_to(weights, g_array_index(essentials, uint32_t, i), RB_ESSENTIAL);
        if (i < MAX_ESSENTIALS)
            mark_related(history, g_array_index(essentials, uint32_t, i), weights);
    }

    uint32_t marked = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (rb_step_at(history, i)->event == 0 && weights[i] != RB_ESSENTIAL)
            weights[i] = RB_BACKGROUND;
        marked += weights[i] != RB_BACKGROUND;
        if (marked > SCREENFUL && essentials->len == 0)
            weights[i] = RB_BACKGROUND;
    }
    if (marked > SCREENFUL && essentials->len > 0)
        keep_nearest(weights, count, essentials);
    return weights;
}
