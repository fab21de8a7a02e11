#include "replay/study/consequence.h"

static bool is_payload(const struct rb_action *action) {
    return action->op <= RB_OP_WRITE && action->held == 0 && action->event != 0;
}

static guint hash_access(const void *item) {
    const struct rb_action *action = item;
    return action->site * 31 + (guint)action->address;
}

static gboolean are_alike(const void *left, const void *right) {
    const struct rb_action *a = left, *b = right;
    return a->site == b->site && a->address == b->address;
}

/* An access -> the actions (uint32_t) at its site on its memory. */
static GHashTable *index_accesses(const struct rb_action_log *log) {
    GHashTable *index =
        g_hash_table_new_full(hash_access, are_alike, NULL, (GDestroyNotify)g_array_unref);
    for (uint32_t i = 0; i < log->actions->len; i++) {
        if (!is_payload(rb_action_at(log, i)))
            continue;
        GArray *alike = g_hash_table_lookup(index, rb_action_at(log, i));
        if (alike == NULL)
            g_hash_table_insert(index, rb_action_at(log, i),
                                alike = g_array_new(false, false, sizeof i));
        g_array_append_val(alike, i);
    }
    return index;
}

static int compare_actions(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* The same visit in the other log, if both have equally many; or else RB_NO_ACTION. */
static uint32_t counterpart(const struct rb_action_log *log, uint32_t action, GHashTable *own,
                            GHashTable *others) {
    GArray *here = g_hash_table_lookup(own, rb_action_at(log, action));
    const GArray *there = g_hash_table_lookup(others, rb_action_at(log, action));
    guint visit = 0;
    return here != NULL && there != NULL && here->len == there->len &&
                   g_array_binary_search(here, &action, compare_actions, &visit)
               ? g_array_index(there, uint32_t, visit)
               : RB_NO_ACTION;
}

/* A site -> how often it ran. */
static GHashTable *count_sites(const struct rb_action_log *log) {
    GHashTable *counts = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < log->actions->len; i++) {
        void *site = GUINT_TO_POINTER(rb_action_at(log, i)->site);
        g_hash_table_insert(
            counts, site,
            GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(counts, site)) + 1));
    }
    return counts;
}

/* A read in code that seldom runs is of one job, and not of the machinery that all jobs share. */
bool rb_find_consequence(const struct rb_action_log *log, const struct rb_action_log *passing,
                         uint32_t swapped, struct rb_action_pair *found) {
    g_autoptr(GArray) conflicts = rb_find_conflicts(log, 1, true);
    g_autoptr(GHashTable) own = index_accesses(log);
    g_autoptr(GHashTable) others = index_accesses(passing);
    g_autoptr(GHashTable) counts = count_sites(log);
    size_t fewest = SIZE_MAX;
    for (guint i = 0; i < conflicts->len; i++) {
        struct rb_action_pair pair = g_array_index(conflicts, struct rb_action_pair, i);
        const struct rb_action *read = rb_action_at(log, pair.then);
        size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, GUINT_TO_POINTER(read->site)));
        if (pair.first <= swapped || read->writes || count >= fewest)
            continue;
        uint32_t first = counterpart(log, pair.first, own, others);
        if (first != RB_NO_ACTION && counterpart(log, pair.then, own, others) < first) {
            *found = pair;
            fewest = count;
        }
    }
    return fewest != SIZE_MAX;
}
