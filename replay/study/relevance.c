#include "replay/study/relevance.h"

enum { SCREENFUL = 36, MAX_ESSENTIALS = 16 /* whose related actions are looked for */ };

static void raise_to(uint8_t *weights, uint32_t action, enum rb_relevance weight) {
    if (action != RB_NO_ACTION)
        weights[action] = MAX(weights[action], weight);
}

static GArray *essential_actions(const struct rb_explanation *explanation) {
    const struct rb_cause *cause = explanation->cause;
    GArray *actions = g_array_copy(cause->stalls);
    for (size_t i = 0; i < cause->pairs->len; i++) {
        g_array_append_val(actions, g_array_index(cause->pairs, struct rb_action_pair, i).first);
        g_array_append_val(actions, g_array_index(cause->pairs, struct rb_action_pair, i).then);
    }
    for (size_t i = 0; i < explanation->party_actions->len; i++) {
        const struct rb_finding_party *party = explanation->finding->parties->pdata[i];
        uint32_t action = g_array_index(explanation->party_actions, uint32_t, i);
        if (action != RB_NO_ACTION && (party->culprit || explanation->finding->kind == RB_DEADLOCK))
            g_array_append_val(actions, action);
    }
    return actions;
}

static void mark_related(const struct rb_action_log *log, uint32_t index, uint8_t *weights) {
    const struct rb_action *essential = rb_action_at(log, index);
    for (uint32_t i = 0; i < log->actions->len; i++) {
        const struct rb_action *action = rb_action_at(log, i);
        if (action->address < essential->address + essential->size &&
            essential->address < action->address + action->size)
            raise_to(weights, i, RB_RELATED);
    }
    for (uint32_t hold = essential->held; hold != 0; hold = rb_held_lock_at(log, hold)->outer) {
        uint32_t taken = rb_held_lock_at(log, hold)->action;
        raise_to(weights, taken, RB_RELATED);
        for (uint32_t i = index; i < log->actions->len; i++) {
            const struct rb_action *action = rb_action_at(log, i);
            if (action->op == RB_OP_UNLOCK &&
                action->address == rb_action_at(log, taken)->address) {
                raise_to(weights, i, RB_RELATED);
                break;
            }
        }
    }
}

static void mark_shared(const struct rb_action_log *log, uint8_t *weights) {
    g_autoptr(GArray) conflicts = rb_find_conflicts(log, 1, false);
    for (size_t i = 0; i < conflicts->len; i++) {
        raise_to(weights, g_array_index(conflicts, struct rb_action_pair, i).first, RB_SHARED);
        raise_to(weights, g_array_index(conflicts, struct rb_action_pair, i).then, RB_SHARED);
    }
    for (uint32_t i = 0; i < log->actions->len; i++) {
        const struct rb_action *action = rb_action_at(log, i);
        if (action->op > RB_OP_FREE)
            raise_to(weights, i, RB_SHARED);
        if (action->op == RB_OP_START || action->op == RB_OP_END)
            weights[i] = RB_BACKGROUND; /* a column's first and last rows say as much */
        if (action->preempted)
            raise_to(weights, i, RB_RELATED);
    }
}

/* Keeps the related actions that are nearest to an essential one, taking turns among those. */
static void keep_nearest(uint8_t *weights, uint32_t count, const GArray *essentials) {
    uint8_t *kept = g_malloc0(count);
    uint32_t room = SCREENFUL / 2;
    for (uint32_t distance = 1; distance < count && room > 0; distance++)
        for (size_t i = 0; i < 2 * MIN(essentials->len, MAX_ESSENTIALS) && room > 0; i++) {
            uint32_t action = g_array_index(essentials, uint32_t, i / 2);
            action += i % 2 == 0 ? -distance : distance;
            if (action < count && weights[action] == RB_RELATED && !kept[action]) {
                kept[action] = true;
                room--;
            }
        }
    for (uint32_t i = 0; i < count; i++)
        if (weights[i] != RB_ESSENTIAL && !kept[i])
            weights[i] = RB_BACKGROUND;
    g_free(kept);
}

uint8_t *rb_weigh_actions(const struct rb_explanation *explanation) {
    const struct rb_action_log *log = explanation->log;
    uint32_t count = log->actions->len;
    uint8_t *weights = g_malloc0(count);
    g_autoptr(GArray) essentials = essential_actions(explanation);
    mark_shared(log, weights);
    for (size_t i = 0; i < essentials->len; i++) {
        raise_to(weights, g_array_index(essentials, uint32_t, i), RB_ESSENTIAL);
        if (i < MAX_ESSENTIALS)
            mark_related(log, g_array_index(essentials, uint32_t, i), weights);
    }

    uint32_t marked = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (rb_action_at(log, i)->event == 0 && weights[i] != RB_ESSENTIAL)
            weights[i] = RB_BACKGROUND;
        marked += weights[i] != RB_BACKGROUND;
        if (marked > SCREENFUL && essentials->len == 0)
            weights[i] = RB_BACKGROUND;
    }
    if (marked > SCREENFUL && essentials->len > 0)
        keep_nearest(weights, count, essentials);
    return weights;
}
