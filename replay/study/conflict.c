/* The ends of all ranges cut memory into cells that every step touches whole or not at all. Each
 * cell keeps a list of its accesses, newest first. */
#include "replay/study/conflict.h"

enum { NONE = 0 }; /* accesses[0] is unused */

struct access {
    uint32_t step;
    uint32_t previous;
    uint32_t previous_write;
};

struct finder {
    const struct rb_history *history;
    uint32_t depth;
    bool own;
    GArray *accesses;
    GArray *conflicts;
    uint32_t *reported_to; /* for each step, 1 + the last step that it was paired with */
};

static int compare_addresses(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static GArray *cell_starts(const struct rb_history *history) {
    GArray *starts = g_array_new(false, false, sizeof(uint64_t));
    for (size_t i = 0; i < history->steps->len; i++) {
        const struct rb_step *step = rb_step_at(history, i);
        const uint64_t ends[] = {step->address, step->address + step->size};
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

static void report(struct finder *finder, struct rb_conflict conflict) {
    const struct rb_history *history = finder->history;
    bool own =
        rb_step_at(history, conflict.first)->thread == rb_step_at(history, conflict.then)->thread;
    if ((own && !finder->own) || finder->reported_to[conflict.first] == conflict.then + 1)
        return;
    finder->reported_to[conflict.first] = conflict.then + 1;
    g_array_append_val(finder->conflicts, conflict);
}

static void touch(struct finder *finder, uint32_t *newest, uint32_t index) {
    const struct access *accesses = (const struct access *)finder->accesses->data;
    const struct rb_step *step = rb_step_at(finder->history, index);
    const struct rb_step *last = rb_step_at(finder->history, accesses[*newest].step);
    bool after_write = *newest != NONE && last->writes;
    struct access access = {index, *newest,
                            after_write ? *newest : accesses[*newest].previous_write};

    uint32_t at = step->writes ? access.previous : access.previous_write;
    for (uint32_t between = 0; at != NONE && between < finder->depth;) {
        report(finder, (struct rb_conflict){accesses[at].step, index, between});
        between += rb_step_at(finder->history, accesses[at].step)->writes;
        at = step->writes ? accesses[at].previous : accesses[at].previous_write;
    }

    /* Of a loop's reads only the last can matter, and keeping it alone bounds the lists. */
    if (*newest != NONE && !last->writes && !step->writes && last->thread == step->thread &&
        last->site == step->site) {
        g_array_index(finder->accesses, struct access, *newest).step = index;
        return;
    }
    *newest = finder->accesses->len;
    g_array_append_val(finder->accesses, access);
}

GArray *rb_find_conflicts(const struct rb_history *history, uint32_t depth, bool own) {
    g_autoptr(GArray) starts = cell_starts(history);
    g_autoptr(GArray) accesses = g_array_new(false, true, sizeof(struct access));
    uint32_t *newest = g_new0(uint32_t, starts->len);
    uint32_t *reported_to = g_new0(uint32_t, history->steps->len);
    struct finder finder = {history,
                            depth,
                            own,
                            g_array_set_size(accesses, 1),
                            g_array_new(false, false, sizeof(struct rb_conflict)),
                            reported_to};

    for (uint32_t i = 0; i < history->steps->len; i++) {
        const struct rb_step *step = rb_step_at(history, i);
        guint cell = 0;
        g_array_binary_search(starts, &step->address, compare_addresses, &cell);
        for (; g_array_index(starts, uint64_t, cell) < step->address + step->size; cell++)
            touch(&finder, &newest[cell], i);
    }
    g_free(newest);
    g_free(reported_to);
    return finder.conflicts;
}
