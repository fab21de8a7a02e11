#include "replay/study/action_log.h"

enum {
    MAX_HELD = 16,       /* locks that are followed at once in one thread */
    MAX_STACKS = 200000, /* each is a reply of 136 bytes */
    ENDLESS_TAIL = 16    /* actions that show a loop going round */
};

bool rb_action_takes_lock(const struct rb_action *action) {
    return !action->failed && (action->op == RB_OP_LOCK || action->op == RB_OP_LOCK_SHARED ||
                               action->op == RB_OP_TRY_LOCK);
}

bool rb_action_interrupts(const struct rb_action *action) {
    return action->op == RB_OP_SIGNAL && rb_object_is_like(action->address, RB_SIGNAL_OBJECT(0));
}

bool rb_action_begins_handler(const struct rb_action *action) {
    return action->op == RB_OP_OTHER && rb_object_is_like(action->address, RB_SIGNAL_OBJECT(0));
}

static uint32_t add_hold(struct rb_action_log *log, uint32_t action, uint32_t outer) {
    struct rb_held_lock hold = {action, outer};
    g_array_append_val(log->holds, hold);
    return log->holds->len - 1;
}

static uint32_t acquire(struct rb_action_log *log, uint32_t held, uint32_t action) {
    uint32_t count = 0;
    for (uint32_t hold = held; hold != 0; hold = rb_held_lock_at(log, hold)->outer)
        count++;
    return count < MAX_HELD ? add_hold(log, action, held) : held;
}

/* Earlier actions share the list, so the holds inside the released one are copied. */
static uint32_t release(struct rb_action_log *log, uint32_t held, uint64_t lock) {
    if (held == 0)
        return 0;
    struct rb_held_lock hold = *rb_held_lock_at(log, held);
    if (rb_action_at(log, hold.action)->address == lock)
        return hold.outer;
    uint32_t outer = release(log, hold.outer, lock);
    return outer == hold.outer ? held : add_hold(log, hold.action, outer);
}

void rb_log_append(struct rb_action_log *log, struct rb_action action,
                   const struct rb_action *before) {
    action.held = before != NULL ? before->held : 0;
    if (rb_action_takes_lock(&action))
        action.held = acquire(log, action.held, log->actions->len);
    else if (action.op == RB_OP_UNLOCK)
        action.held = release(log, action.held, action.address);
    g_array_append_val(log->actions, action);
}

/* The events up to the last one that does something new, and a few more. */
static size_t events_before_repetition(const GArray *events) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    size_t end = 0;
    for (size_t i = 0; i < events->len; i++) {
        const struct rb_event_reply *event = &g_array_index(events, struct rb_event_reply, i);
        if (g_hash_table_add(seen, GSIZE_TO_POINTER(event->site * 65599U + event->thread)))
            end = i + 1;
    }
    return MIN(end + ENDLESS_TAIL, events->len);
}

static void *lock_key(const struct rb_event_reply *event) {
    return GSIZE_TO_POINTER(event->address ^ (uint64_t)event->thread << 48);
}

/* lock_key -> the index of that thread's last unlock of that lock. */
static GHashTable *last_unlocks(const GArray *events) {
    GHashTable *unlocks = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < events->len; i++) {
        const struct rb_event_reply *event = &g_array_index(events, struct rb_event_reply, i);
        if (event->op == RB_OP_UNLOCK)
            g_hash_table_insert(unlocks, lock_key(event), GSIZE_TO_POINTER(i));
    }
    return unlocks;
}

static void mark_runs(struct rb_action_log *log, const struct rb_full_plan *plan) {
    uint32_t before = 0;
    for (size_t i = 0; i < plan->runs->len; i++) {
        const struct rb_run *run = rb_run_at(plan, i);
        uint32_t first = rb_log_find(log, before + 1);
        uint32_t last = rb_log_find(log, before += run->events);
        if (first != RB_NO_ACTION)
            rb_action_at(log, first)->stalls = (run->flags & RB_RUN_STALLS) != 0;
        if (last != RB_NO_ACTION)
            rb_action_at(log, last)->preempted = (run->flags & RB_RUN_PREEMPTED) != 0;
    }
}

static void mark_stale_loads(struct rb_action_log *log, const GArray *loads) {
    for (guint i = 0; i < loads->len; i++) {
        uint32_t load = rb_log_find(log, g_array_index(loads, struct rb_stale_reply, i).load.event);
        if (load != RB_NO_ACTION)
            rb_action_at(log, load)->is_stale = true;
    }
}

struct rb_action_log *rb_log_new(const struct rb_execution *execution) {
    struct rb_action_log *log = g_new(struct rb_action_log, 1);
    *log = (struct rb_action_log){
        .actions = g_array_new(false, false, sizeof(struct rb_action)),
        .holds = g_array_set_size(g_array_new(false, true, sizeof(struct rb_held_lock)), 1),
        .choices = g_array_ref(execution->plan->choices),
        .names = g_array_ref(execution->names),
        .stacks = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                        (GDestroyNotify)g_ptr_array_unref)};

    const GArray *events = execution->events;
    bool endless = rb_ends_in(execution, RB_LIVELOCK) || rb_ends_in(execution, RB_TIMEOUT);
    size_t count = endless ? events_before_repetition(events) : events->len;
    g_autoptr(GHashTable) unlocks = last_unlocks(events);
    g_autoptr(GArray) latest = g_array_new(false, true, sizeof(uint32_t)); /* 1 + an action */
    for (size_t i = 0; i < count; i++) {
        const struct rb_event_reply *event = &g_array_index(events, struct rb_event_reply, i);
        uint64_t size = event->address != 0 ? MAX(event->size, 1) : 0;
        struct rb_action action = {.address = event->address,
                                   .size = MIN(size, UINT64_MAX - event->address),
                                   .event = event->number,
                                   .thread = event->thread,
                                   .site = event->site,
                                   .op = event->op,
                                   .writes = (event->flags & RB_EVENT_WRITES) != 0,
                                   .failed = (event->flags & RB_EVENT_FAILED) != 0,
                                   .continues = i > 0 && event[-1].number == event->number};
        /* A once that is done is only looked at, which the library logs as a shared lock. */
        if (action.op == RB_OP_LOCK_SHARED &&
            GPOINTER_TO_SIZE(g_hash_table_lookup(unlocks, lock_key(event))) <= i)
            action.op = RB_OP_LOAD;
        g_array_set_size(latest, MAX(latest->len, action.thread + 1));
        uint32_t *before = &g_array_index(latest, uint32_t, action.thread);
        rb_log_append(log, action, *before != 0 ? rb_action_at(log, *before - 1) : NULL);
        *before = log->actions->len;
    }
    mark_runs(log, execution->plan);
    mark_stale_loads(log, execution->stale_loads);
    return log;
}

void rb_log_free(struct rb_action_log *log) {
    if (log == NULL)
        return;
    g_array_unref(log->actions);
    g_array_unref(log->holds);
    g_array_unref(log->choices);
    g_array_unref(log->names);
    g_hash_table_unref(log->stacks);
    g_free(log);
}

static const GPtrArray *intern_stack(struct rb_action_log *log, struct rb_symbols *symbols,
                                     const rb_site *sites, size_t count) {
    g_autoptr(GBytes) key = g_bytes_new(sites, count * sizeof *sites);
    GPtrArray *stack = g_hash_table_lookup(log->stacks, key);
    if (stack == NULL) {
        stack = rb_symbols_stack(symbols, sites, count);
        g_hash_table_insert(log->stacks, g_bytes_ref(key), stack);
    }
    return stack;
}

bool rb_log_add_stacks(struct rb_action_log *log, size_t first, struct rb_session *session,
                       const struct rb_full_plan *plan, GError **error) {
    size_t end = log->actions->len;
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(uint32_t));
    for (size_t i = end - MIN(end - first, MAX_STACKS); i < end; i++)
        if (!rb_action_at(log, i)->continues)
            g_array_append_val(events, rb_action_at(log, i)->event);
    RB_OWNED(rb_execution) execution = rb_execute(session, plan, RB_LENIENT, events, error);
    if (execution == NULL)
        return false;

    struct rb_symbols *symbols = rb_session_symbols(session);
    const struct rb_stack_reply *reply = (const void *)execution->stacks->data;
    size_t left = execution->stacks->len;
    for (size_t i = first; i < end; i++) {
        struct rb_action *action = rb_action_at(log, i);
        for (; left > 0 && reply->event < action->event; left--)
            reply++;
        action->stack = left > 0 && reply->event == action->event
                            ? intern_stack(log, symbols, reply->frames, reply->frame_count)
                            : intern_stack(log, symbols, &action->site, action->site != 0);
    }
    return true;
}

uint32_t rb_log_threads(const struct rb_action_log *log) {
    uint32_t threads = 1;
    for (size_t i = 0; i < log->actions->len; i++)
        threads += rb_action_at(log, i)->op == RB_OP_CREATE;
    return threads;
}

uint32_t rb_log_find(const struct rb_action_log *log, uint32_t event) {
    uint32_t low = 0, high = log->actions->len;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        uint32_t found = rb_action_at(log, middle)->event;
        if (found != 0 && found < event)
            low = middle + 1;
        else
            high = middle;
    }
    bool found = event != 0 && low < log->actions->len && rb_action_at(log, low)->event == event;
    return found ? low : RB_NO_ACTION;
}

const struct rb_action *rb_latest_action(const struct rb_action_log *log, size_t end,
                                         uint32_t thread) {
    while (end-- > 0)
        if (rb_thread_at(log, end) == thread)
            return rb_action_at(log, end);
    return NULL;
}

struct rb_full_plan *rb_log_empty_plan(const struct rb_action_log *log) {
    struct rb_full_plan *plan = rb_plan_new();
    g_array_append_vals(plan->choices, log->choices->data, log->choices->len);
    return plan;
}

void rb_plan_add_action(struct rb_full_plan *plan, const struct rb_action *action) {
    rb_plan_add_run(plan, action->thread, !action->continues, action->stalls);
}
