#include "replay/study/history.h"

enum {
    MAX_HELD = 16,       /* locks that are followed at once in one thread */
    MAX_STACKS = 200000, /* each is a reply of 136 bytes */
    ENDLESS_TAIL = 16    /* steps that show a loop going round */
};

bool rb_step_takes_lock(const struct rb_step *step) {
    return !step->failed &&
           (step->op == RB_OP_LOCK || step->op == RB_OP_LOCK_SHARED || step->op == RB_OP_TRY_LOCK);
}

static uint32_t add_hold(struct rb_history *history, uint32_t step, uint32_t outer) {
    struct rb_hold hold = {step, outer};
    g_array_append_val(history->holds, hold);
    return history->holds->len - 1;
}

static uint32_t acquire(struct rb_history *history, uint32_t held, uint32_t step) {
    uint32_t count = 0;
    for (uint32_t hold = held; hold != 0; hold = rb_hold_at(history, hold)->outer)
        count++;
    return count < MAX_HELD ? add_hold(history, step, held) : held;
}

/* Earlier steps share the list, so the holds inside the released one are copied. */
static uint32_t release(struct rb_history *history, uint32_t held, uint64_t lock) {
    if (held == 0)
        return 0;
    struct rb_hold hold = *rb_hold_at(history, held);
    if (rb_step_at(history, hold.step)->address == lock)
        return hold.outer;
    uint32_t outer = release(history, hold.outer, lock);
    return outer == hold.outer ? held : add_hold(history, hold.step, outer);
}

void rb_history_append(struct rb_history *history, struct rb_step step,
                       const struct rb_step *before) {
    step.held = before != NULL ? before->held : 0;
    if (rb_step_takes_lock(&step))
        step.held = acquire(history, step.held, history->steps->len);
    else if (step.op == RB_OP_UNLOCK)
        step.held = release(history, step.held, step.address);
    g_array_append_val(history->steps, step);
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

static void mark_runs(struct rb_history *history, const struct rb_decisions *decisions) {
    uint32_t before = 0;
    for (size_t i = 0; i < decisions->runs->len; i++) {
        const struct rb_run *run = rb_run_at(decisions, i);
        uint32_t first = rb_history_find(history, before + 1);
        uint32_t last = rb_history_find(history, before += run->events);
        if (first != RB_NO_STEP)
            rb_step_at(history, first)->stalls = (run->flags & RB_RUN_STALLS) != 0;
        if (last != RB_NO_STEP)
            rb_step_at(history, last)->preempted = (run->flags & RB_RUN_PREEMPTED) != 0;
    }
}

struct rb_history *rb_history_new(const struct rb_execution *execution) {
    struct rb_history *history = g_new(struct rb_history, 1);
    *history = (struct rb_history){
        .steps = g_array_new(false, false, sizeof(struct rb_step)),
        .holds = g_array_set_size(g_array_new(false, true, sizeof(struct rb_hold)), 1),
        .choices = g_array_ref(execution->decisions->choices),
        .names = g_array_ref(execution->names),
        .stacks = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                        (GDestroyNotify)g_ptr_array_unref)};

    const GArray *events = execution->events;
    bool endless = rb_ends_in(execution, RB_LIVELOCK) || rb_ends_in(execution, RB_TIMEOUT);
    size_t count = endless ? events_before_repetition(events) : events->len;
    g_autoptr(GHashTable) unlocks = last_unlocks(events);
    g_autoptr(GArray) latest = g_array_new(false, true, sizeof(uint32_t)); /* 1 + a step */
    for (size_t i = 0; i < count; i++) {
        const struct rb_event_reply *event = &g_array_index(events, struct rb_event_reply, i);
        uint64_t size = event->address != 0 ? MAX(event->size, 1) : 0;
        struct rb_step step = {.address = event->address,
                               .size = MIN(size, UINT64_MAX - event->address),
                               .event = event->number,
                               .thread = event->thread,
                               .site = event->site,
                               .op = event->op,
                               .writes = (event->flags & RB_EVENT_WRITES) != 0,
                               .failed = (event->flags & RB_EVENT_FAILED) != 0,
                               .continues = i > 0 && event[-1].number == event->number};
        /* A once that is done is only looked at, which the library logs as a shared lock. */
        if (step.op == RB_OP_LOCK_SHARED &&
            GPOINTER_TO_SIZE(g_hash_table_lookup(unlocks, lock_key(event))) <= i)
            step.op = RB_OP_LOAD;
        g_array_set_size(latest, MAX(latest->len, step.thread + 1));
        uint32_t *before = &g_array_index(latest, uint32_t, step.thread);
        rb_history_append(history, step, *before != 0 ? rb_step_at(history, *before - 1) : NULL);
        *before = history->steps->len;
    }
    mark_runs(history, execution->decisions);
    return history;
}

void rb_history_free(struct rb_history *history) {
    if (history == NULL)
        return;
    g_array_unref(history->steps);
    g_array_unref(history->holds);
    g_array_unref(history->choices);
    g_array_unref(history->names);
    g_hash_table_unref(history->stacks);
    g_free(history);
}

static const GPtrArray *intern_stack(struct rb_history *history, struct rb_symbols *symbols,
                                     const rb_site *sites, size_t count) {
    g_autoptr(GBytes) key = g_bytes_new(sites, count * sizeof *sites);
    GPtrArray *stack = g_hash_table_lookup(history->stacks, key);
    if (stack == NULL) {
        stack = rb_symbols_stack(symbols, sites, count);
        g_hash_table_insert(history->stacks, g_bytes_ref(key), stack);
    }
    return stack;
}

bool rb_history_add_stacks(struct rb_history *history, size_t first, struct rb_session *session,
                           const struct rb_decisions *decisions, GError **error) {
    size_t end = history->steps->len;
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(uint32_t));
    for (size_t i = end - MIN(end - first, MAX_STACKS); i < end; i++)
        if (!rb_step_at(history, i)->continues)
            g_array_append_val(events, rb_step_at(history, i)->event);
    RB_OWNED(rb_execution) execution = rb_execute(session, decisions, RB_LENIENT, events, error);
    if (execution == NULL)
        return false;

    struct rb_symbols *symbols = rb_session_symbols(session);
    const struct rb_stack_reply *reply = (const void *)execution->stacks->data;
    size_t left = execution->stacks->len;
    for (size_t i = first; i < end; i++) {
        struct rb_step *step = rb_step_at(history, i);
        for (; left > 0 && reply->event < step->event; left--)
            reply++;
        step->stack = left > 0 && reply->event == step->event
                          ? intern_stack(history, symbols, reply->frames, reply->frame_count)
                          : intern_stack(history, symbols, &step->site, step->site != 0);
    }
    return true;
}

uint32_t rb_history_find(const struct rb_history *history, uint32_t event) {
    uint32_t low = 0, high = history->steps->len;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        uint32_t found = rb_step_at(history, middle)->event;
        if (found != 0 && found < event)
            low = middle + 1;
        else
            high = middle;
    }
    bool found =
        event != 0 && low < history->steps->len && rb_step_at(history, low)->event == event;
    return found ? low : RB_NO_STEP;
}

const struct rb_step *rb_latest_step(const struct rb_history *history, size_t end,
                                     uint32_t thread) {
    while (end-- > 0)
        if (rb_step_at(history, end)->thread == thread)
            return rb_step_at(history, end);
    return NULL;
}

struct rb_decisions *rb_history_decisions(const struct rb_history *history) {
    struct rb_decisions *decisions = rb_decisions_new();
    g_array_append_vals(decisions->choices, history->choices->data, history->choices->len);
    return decisions;
}

void rb_decisions_add_step(struct rb_decisions *decisions, const struct rb_step *step) {
    rb_decisions_add_run(decisions, step->thread, !step->continues, step->stalls);
}
