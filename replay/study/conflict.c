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

/* ---- Signals and cancellations ---- */

/* A handler's first event has the site of the action that it puts off. */
static uint32_t past_handler(const struct rb_action_log *log, uint32_t index) {
    const struct rb_action *first = rb_action_at(log, index);
    if (!rb_action_begins_handler(first))
        return index;
    for (uint32_t i = index + 1; i < log->actions->len; i++)
        if (rb_thread_at(log, i) == first->thread && rb_action_at(log, i)->site == first->site)
            return i;
    return index;
}

static void add_pair(GArray *conflicts, uint32_t first, uint32_t then) {
    struct rb_action_pair pair = {first, then, 0};
    g_array_append_val(conflicts, pair);
}

static void add_neighbours(const struct rb_action_log *log, uint32_t sending, GArray *conflicts) {
    g_autoptr(GHashTable) before = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) after = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) waiters = g_hash_table_new(NULL, NULL); /* that look for any signal */
    g_hash_table_add(waiters, GUINT_TO_POINTER(rb_thread_at(log, sending)));
    g_hash_table_add(before, GUINT_TO_POINTER(rb_thread_at(log, sending)));
    g_hash_table_add(after, GUINT_TO_POINTER(rb_thread_at(log, sending)));
    for (uint32_t i = sending; i-- > 0;) {
        if (!g_hash_table_add(before, GUINT_TO_POINTER(rb_thread_at(log, i))))
            continue;
        add_pair(conflicts, i, sending);
        /* What matters may be that it came inside a critical section. */
        for (uint32_t hold = rb_action_at(log, i)->held; hold != 0;
             hold = rb_held_lock_at(log, hold)->outer)
            add_pair(conflicts, rb_held_lock_at(log, hold)->action, sending);
    }
    for (uint32_t i = sending; i < log->actions->len; i++)
        if (g_hash_table_add(after, GUINT_TO_POINTER(rb_thread_at(log, i))))
            add_pair(conflicts, sending, past_handler(log, i));
        else if (rb_action_at(log, i)->address == RB_SIGNAL_OBJECT(0) &&
                 g_hash_table_add(waiters, GUINT_TO_POINTER(rb_thread_at(log, i))))
            add_pair(conflicts, sending, i);
}

void rb_add_interruptions(const struct rb_action_log *log, GArray *conflicts) {
    enum { MAX_INTERRUPTIONS = 8 }; /* each costs a walk through the log */
    for (uint32_t i = log->actions->len, found = 0; i-- > 0 && found < MAX_INTERRUPTIONS;) {
        if (rb_action_interrupts(rb_action_at(log, i))) {
            add_neighbours(log, i, conflicts);
            found++;
        }
    }
}

void rb_prefer_interrupted_wait(const struct rb_action_log *log, GArray *pairs) {
    struct rb_action_pair *pair = (void *)pairs->data;
    if (pairs->len != 1 || !rb_action_interrupts(rb_action_at(log, pair->then)))
        return;
    const struct rb_action *first = rb_action_at(log, pair->first);
    if (first->preempted || rb_latest_action(log, pair->then, first->thread) != first)
        return;
    uint32_t next = pair->then;
    while (next < log->actions->len && rb_thread_at(log, next) != first->thread)
        next++;
    if (next < log->actions->len && (rb_action_at(log, next)->op == RB_OP_WAKE ||
                                     rb_action_begins_handler(rb_action_at(log, next))))
        *pair = (struct rb_action_pair){pair->then, next, 0};
}
