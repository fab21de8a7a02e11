/* The ends of all ranges cut memory into cells that every action touches whole or not at all. Each
 * cell keeps a list of its accesses, newest first. */
#include "replay/study/conflict.h"

enum { NONE = 0 }; /* accesses[0] is unused */

struct access {
    uint32_t action;
    uint32_t previous;
    uint32_t previous_write;
};

struct finder {
    const struct rb_action_log *log;
    uint32_t depth;
    bool own;
    GArray *accesses;
    GArray *conflicts;
    uint32_t *reported_to; /* for each action, 1 + the last action that it was paired with */
};

static int compare_addresses(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static GArray *cell_starts(const struct rb_action_log *log) {
    GArray *starts = g_array_new(false, false, sizeof(uint64_t));
    for (size_t i = 0; i < log->actions->len; i++) {
        const struct rb_action *action = rb_action_at(log, i);
        const uint64_t ends[] = {action->address, action->address + action->size};
        g_array_append_vals(starts, ends, 2);
    }
    g_array_sort(starts, compare_addresses);
    uint64_t *values = (uint64_t *)starts->data;
    size_t kept = 0;
    for (size_t i = 0; i < starts->len; i++)
        if (kept == 0 || values[i] != values[kept - 1])
            values[kept++] = values[i];
    return g_array_set_size(starts, kept);
}

static void report(struct finder *finder, struct rb_action_pair conflict) {
    const struct rb_action_log *log = finder->log;
    bool own = rb_thread_at(log, conflict.first) == rb_thread_at(log, conflict.then);
    if ((own && !finder->own) || finder->reported_to[conflict.first] == conflict.then + 1)
        return;
    finder->reported_to[conflict.first] = conflict.then + 1;
    g_array_append_val(finder->conflicts, conflict);
}

static void add_access(struct finder *finder, uint32_t *newest, uint32_t index) {
    const struct access *accesses = (const struct access *)finder->accesses->data;
    const struct rb_action *action = rb_action_at(finder->log, index);
    const struct rb_action *last = rb_action_at(finder->log, accesses[*newest].action);
    bool after_write = *newest != NONE && last->writes;
    struct access access = {index, *newest,
                            after_write ? *newest : accesses[*newest].previous_write};

    uint32_t at = action->writes ? access.previous : access.previous_write;
    for (uint32_t between = 0; at != NONE && between < finder->depth;) {
        report(finder, (struct rb_action_pair){accesses[at].action, index, between});
        between += rb_action_at(finder->log, accesses[at].action)->writes;
        at = action->writes ? accesses[at].previous : accesses[at].previous_write;
    }

    /* Of a loop's reads only the last can matter, and keeping it alone bounds the lists. */
    if (*newest != NONE && !last->writes && !action->writes && last->thread == action->thread &&
        last->site == action->site) {
        g_array_index(finder->accesses, struct access, *newest).action = index;
        return;
    }
    *newest = finder->accesses->len;
    g_array_append_val(finder->accesses, access);
}

GArray *rb_find_conflicts(const struct rb_action_log *log, uint32_t depth, bool own) {
    g_autoptr(GArray) starts = cell_starts(log);
    g_autoptr(GArray) accesses = g_array_new(false, true, sizeof(struct access));
    uint32_t *newest = g_new0(uint32_t, starts->len);
    uint32_t *reported_to = g_new0(uint32_t, log->actions->len);
    struct finder finder = {log,
                            depth,
                            own,
                            g_array_set_size(accesses, 1),
                            g_array_new(false, false, sizeof(struct rb_action_pair)),
                            reported_to};

    for (uint32_t i = 0; i < log->actions->len; i++) {
        const struct rb_action *action = rb_action_at(log, i);
        guint cell = 0;
        g_array_binary_search(starts, &action->address, compare_addresses, &cell);
        for (; g_array_index(starts, uint64_t, cell) < action->address + action->size; cell++)
            add_access(&finder, &newest[cell], i);
    }
    g_free(newest);
    g_free(reported_to);
    return finder.conflicts;
}
