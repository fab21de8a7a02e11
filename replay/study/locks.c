#include "replay/study/locks.h"

#include "replay/base/text.h"
#include "replay/symbols/expression.h"

#include <string.h>

enum { MOST_HELD = 16, MOST_SITES = 64 };

struct hold {
    uint64_t lock;
    uint32_t event;
    bool is_shared;
};

/* An event, and what its thread held then. */
struct moment {
    uint32_t event; /* 0: it was not seen */
    rb_site site;
    uint32_t count;
    struct hold holds[MOST_HELD];
};

struct watch {
    struct rb_finding *race;
    struct moment sides[2];
    GArray *others; /* struct moment: for each site, its first access to the memory under a lock */
    bool is_over;   /* the memory has been freed since */
};

struct watcher {
    struct rb_symbols *symbols;
    GArray *threads; /* struct moment */
    GArray *watches;
    GHashTable *stacks; /* an event -> its stack */
};

static const struct rb_finding_party *side_of(const struct rb_finding *race, size_t side) {
    return race->parties->pdata[side];
}

/* ---- Watching ---- */

/* The library logs the look at a once that is done as a shared lock, and sem_trywait as a try. */
static bool takes_lock(const struct watcher *watcher, const struct rb_event_reply *event) {
    if (event->flags & RB_EVENT_FAILED)
        return false;
    if (event->op != RB_OP_LOCK_SHARED && event->op != RB_OP_TRY_LOCK)
        return event->op == RB_OP_LOCK;
    const char *call = rb_symbols_call(watcher->symbols, event->site);
    return call == NULL || (strstr(call, "once") == NULL && strstr(call, "guard") == NULL &&
                            !g_str_has_prefix(call, "sem_"));
}

static void follow_locks(const struct watcher *watcher, struct moment *now,
                         const struct rb_event_reply *event) {
    if (now->count < MOST_HELD && takes_lock(watcher, event))
        now->holds[now->count++] =
            (struct hold){event->address, event->number, event->op == RB_OP_LOCK_SHARED};
    for (uint32_t i = event->op == RB_OP_UNLOCK ? now->count : 0; i-- > 0;) {
        if (now->holds[i].lock == event->address) {
            memmove(&now->holds[i], &now->holds[i + 1], (--now->count - i) * sizeof *now->holds);
            break;
        }
    }
}

static void follow_memory(struct watch *watch, const struct moment *now,
                          const struct rb_event_reply *event) {
    bool touches = watch->race->address - event->address < event->size && !watch->is_over;
    if (touches && event->op == RB_OP_FREE) {
        watch->is_over = event->number >= side_of(watch->race, 1)->event;
        g_array_set_size(watch->others, watch->is_over ? watch->others->len : 0);
    }
    if (!touches || now->count == 0 || event->op > RB_OP_WRITE || watch->others->len == MOST_SITES)
        return;
    for (guint i = 0; i < watch->others->len; i++)
        if (g_array_index(watch->others, struct moment, i).site == event->site)
            return;
    g_array_append_val(watch->others, *now);
}

static void follow(struct watcher *watcher, const struct rb_event_reply *event) {
    g_array_set_size(watcher->threads, MAX(watcher->threads->len, event->thread + 1));
    struct moment *now = &g_array_index(watcher->threads, struct moment, event->thread);
    now->event = event->number;
    now->site = event->site;
    for (guint i = 0; i < watcher->watches->len; i++) {
        struct watch *watch = &g_array_index(watcher->watches, struct watch, i);
        for (size_t side = 0; side < 2; side++)
            if (side_of(watch->race, side)->event == event->number)
                watch->sides[side] = *now;
        follow_memory(watch, now, event);
    }
    follow_locks(watcher, now, event);
}

static bool watch_schedule(struct watcher *watcher, struct rb_session *session,
                           const struct rb_full_plan *plan, GError **error) {
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (guint i = 0; i < watcher->watches->len; i++)
        rb_finding_add_events(g_array_index(watcher->watches, struct watch, i).race, events);
    rb_encode_replay(rb_session_requests(session), plan,
                     RB_LOG_EVENTS | RB_LOG_ONLY_LOCKED | RB_WITHOUT_RACES, events);
    for (struct rb_reply reply; rb_session_receive(session, &reply, error);) {
        if (reply.type == RB_REPLY_DONE)
            return true;
        if (reply.type == RB_REPLY_EVENT)
            follow(watcher, reply.body);
    }
    return false;
}

/* ---- The guard ---- */

static const struct hold *hold_on(const struct moment *moment, uint64_t lock) {
    for (const struct hold *hold = moment->holds; hold < moment->holds + moment->count; hold++)
        if (hold->lock == lock)
            return hold;
    return NULL;
}

struct guard {
    const struct moment *holder; /* NULL if there is none */
    const struct hold *hold;
    unsigned votes;
};

static void consider(const struct watch *watch, const struct moment *holder, struct guard *best) {
    for (const struct hold *hold = holder->holds + holder->count; hold-- > holder->holds;) {
        bool in_first = hold_on(&watch->sides[0], hold->lock) != NULL;
        bool in_second = hold_on(&watch->sides[1], hold->lock) != NULL;
        unsigned votes = in_first != in_second ? MOST_SITES : 0;
        for (guint i = 0; i < watch->others->len; i++)
            votes += hold_on(&g_array_index(watch->others, struct moment, i), hold->lock) != NULL;
        if (!(in_first && in_second) && votes > best->votes)
            *best = (struct guard){holder, hold, votes};
    }
}

/* One that a side holds, or else the one that most other accesses do. */
static struct guard guard_of(const struct watch *watch) {
    struct guard best = {0};
    consider(watch, &watch->sides[0], &best);
    consider(watch, &watch->sides[1], &best);
    for (guint i = 0; i < watch->others->len; i++)
        consider(watch, &g_array_index(watch->others, struct moment, i), &best);
    return best;
}

/* ---- Words ---- */

static void add_events(const struct moment *moment, GArray *events) {
    for (uint32_t i = 0; moment != NULL && i < moment->count; i++)
        g_array_append_val(events, moment->holds[i].event);
    if (moment != NULL && moment->count > 0)
        g_array_append_val(events, moment->event);
}

static bool fetch_stacks(struct watcher *watcher, struct rb_session *session,
                         const struct rb_full_plan *plan, GError **error) {
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (guint i = 0; i < watcher->watches->len; i++) {
        const struct watch *watch = &g_array_index(watcher->watches, struct watch, i);
        add_events(&watch->sides[0], events);
        add_events(&watch->sides[1], events);
        add_events(guard_of(watch).holder, events);
    }
    if (events->len == 0)
        return true;
    RB_OWNED(rb_execution) execution = rb_execute(session, plan, RB_WITHOUT_RACES, events, error);
    for (guint i = 0; execution != NULL && i < execution->stacks->len; i++) {
        const struct rb_stack_reply *reply =
            &g_array_index(execution->stacks, struct rb_stack_reply, i);
        g_hash_table_insert(watcher->stacks, GUINT_TO_POINTER(reply->event),
                            rb_symbols_stack(watcher->symbols, reply->frames, reply->frame_count));
    }
    return execution != NULL;
}

static const char *name_of(const struct watcher *watcher, const struct hold *hold) {
    struct rb_global global;
    if (rb_symbols_global(watcher->symbols, hold->lock, &global))
        return rb_name_within(&global, 0);
    const GPtrArray *stack = g_hash_table_lookup(watcher->stacks, GUINT_TO_POINTER(hold->event));
    if (stack == NULL || stack->len == 0)
        return "a lock";
    const char *name = rb_expression_of(stack, (struct rb_use){.kind = RB_USE_LOCK});
    g_autofree char *place = rb_frame_place(rb_locking_frame(stack));
    return name != NULL ? name : rb_intern_printf("the lock taken at %s", place);
}

static const char *function_of(const GPtrArray *stack) {
    const struct rb_frame *frame = stack != NULL ? rb_stack_location(stack) : NULL;
    return frame != NULL && frame->function != NULL ? rb_short_function(frame->function)
                                                    : "one side";
}

static void append_holdings(GString *text, const struct rb_finding_party *side, const char *guard) {
    g_autofree char *names = rb_texts_join(side->locks, " and ");
    bool is_namesake = g_ptr_array_find_with_equal_func(side->locks, guard, g_str_equal, NULL);
    g_string_append_printf(text, "; %s holds %s%s", function_of(side->stack),
                           is_namesake ? "another " : "", side->locks->len > 0 ? names : "nothing");
}

static char *describe_guard(const struct watcher *watcher, const struct watch *watch,
                            struct guard guard) {
    GString *text = g_string_new(NULL);
    g_string_printf(
        text, "%s holds %s",
        function_of(g_hash_table_lookup(watcher->stacks, GUINT_TO_POINTER(guard.holder->event))),
        watch->race->guard);
    const char *last = NULL;
    for (size_t i = 0; i < 2; i++) {
        const struct rb_finding_party *side = side_of(watch->race, i);
        if (hold_on(&watch->sides[i], guard.hold->lock) != NULL || function_of(side->stack) == last)
            continue;
        append_holdings(text, side, watch->race->guard);
        last = function_of(side->stack);
    }
    return g_string_free(text, FALSE);
}

static char *describe_read_lock(const struct watcher *watcher, const struct watch *watch) {
    for (uint32_t i = 0; i < watch->sides[0].count; i++) {
        const struct hold *hold = &watch->sides[0].holds[i];
        const struct hold *other = hold_on(&watch->sides[1], hold->lock);
        if (other != NULL && hold->is_shared && other->is_shared)
            return g_strdup_printf("both hold %s, but only for reading", name_of(watcher, hold));
    }
    return NULL;
}

static void describe(const struct watcher *watcher, const struct watch *watch) {
    for (size_t i = 0; i < 2; i++) {
        struct rb_finding_party *side = watch->race->parties->pdata[i];
        side->locks = watch->sides[i].event != 0 ? rb_texts_new() : NULL;
        for (uint32_t j = 0; j < watch->sides[i].count; j++)
            g_ptr_array_add(side->locks, g_strdup(name_of(watcher, &watch->sides[i].holds[j])));
    }
    if (watch->sides[0].event == 0 || watch->sides[1].event == 0)
        return;
    struct guard guard = guard_of(watch);
    watch->race->locking = describe_read_lock(watcher, watch);
    if (watch->race->locking != NULL || guard.holder == NULL)
        return;
    watch->race->guard = g_strdup(name_of(watcher, guard.hold));
    watch->race->locking = describe_guard(watcher, watch, guard);
}

static void clear_watch(void *watch) {
    g_array_unref(((struct watch *)watch)->others);
}

bool rb_add_locks(struct rb_execution *execution, struct rb_session *session, GError **error) {
    g_autoptr(GArray) threads = g_array_new(FALSE, TRUE, sizeof(struct moment));
    g_autoptr(GArray) watches = g_array_new(FALSE, FALSE, sizeof(struct watch));
    g_array_set_clear_func(watches, clear_watch);
    g_autoptr(GHashTable) stacks =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    struct watcher watcher = {rb_session_symbols(session), threads, watches, stacks};
    for (guint i = 0; i < execution->findings->len; i++) {
        struct rb_finding *race = execution->findings->pdata[i];
        if (race->kind != RB_DATA_RACE || race->parties->len < 2 || side_of(race, 0)->locks != NULL)
            continue;
        struct watch watch = {race, .others = g_array_new(FALSE, FALSE, sizeof(struct moment))};
        g_array_append_val(watches, watch);
    }
    /* Each replay of one that hangs would take the whole timeout. */
    if (watches->len == 0 || execution->divergence != NULL || rb_ends_in(execution, RB_TIMEOUT))
        return true;
    if (!watch_schedule(&watcher, session, execution->plan, error) ||
        !fetch_stacks(&watcher, session, execution->plan, error))
        return false;
    for (guint i = 0; i < watches->len; i++)
        describe(&watcher, &g_array_index(watches, struct watch, i));
    return true;
}
