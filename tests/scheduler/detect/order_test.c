/* Happens-before through atomics and fences, against the standards' definitions, on seeded random
 * histories. A history is sequentially consistent: each read sees the newest write.
 *
 * The detector must order all that C11 orders, or it would report a false race. It may order no
 * more than the generous rules do, or it would miss a true one. */
#include "scheduler/base/lifetime.h"
#include "scheduler/detect/builtin/race.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>

/* Five threads take a vector clock past its first stride. */
enum { THREADS = 5, ATOMICS = 3, EVENTS = 40, HISTORIES = 20000 };

enum action { LOAD, STORE, UPDATE, FENCE };

/* They differ in what a store, as opposed to an update, does to a release sequence. */
enum rules {
    CXX20,    /* it ends it */
    C11,      /* unless its thread heads it */
    GENEROUS, /* or heads are not kept apart: then as much survives as the thread knows */
    RULES
};

typedef uint64_t event_set; /* a bit for each */

struct event {
    enum action action;
    uint32_t thread, atomic;
    int order;
    event_set before[RULES]; /* with the event itself */
};

static struct event history[EVENTS + 1]; /* from 1, as the detector counts */

/* ---- The definitions ---- */

/* Compilers take consume for acquire. */
static bool acquires(const struct event *event) {
    return event->order == __ATOMIC_CONSUME || event->order == __ATOMIC_ACQUIRE ||
           event->order == __ATOMIC_ACQ_REL || event->order == __ATOMIC_SEQ_CST;
}

static bool releases(const struct event *event) {
    return event->order == __ATOMIC_RELEASE || event->order == __ATOMIC_ACQ_REL ||
           event->order == __ATOMIC_SEQ_CST;
}

static bool reads(const struct event *event) {
    return event->action == LOAD || event->action == UPDATE;
}

static bool writes(const struct event *event, uint32_t atomic) {
    return (event->action == STORE || event->action == UPDATE) && event->atomic == atomic;
}

/* What happens before the write if it releases, and before each release fence that it follows. */
static event_set released_by(const struct event *write, enum rules rules) {
    event_set released = releases(write) ? write->before[rules] : 0;
    for (const struct event *fence = history + 1; fence < write; fence++)
        if (fence->action == FENCE && fence->thread == write->thread && releases(fence))
            released |= fence->before[rules];
    return released;
}

/* The detector notes one head for an atomic, or that there are several, and a store counts as one.
 * So it can tell that a store continues no sequence only if one other thread heads them all. */
static bool may_be_taken_for_a_head(const struct event *store) {
    unsigned heads = 0;
    for (const struct event *write = store - 1; write > history; write--) {
        if (!writes(write, store->atomic))
            continue;
        if (write->action == STORE || released_by(write, C11))
            heads |= 1U << write->thread;
        if (write->action == STORE)
            break;
    }
    return heads >> store->thread & 1 || __builtin_popcount(heads) > 1;
}

/* What is left of the release sequence of `head` when `read` comes. */
static event_set carried(const struct event *head, const struct event *read, enum rules rules) {
    event_set left = released_by(head, rules);
    for (const struct event *write = head + 1; left && write < read; write++) {
        if (!writes(write, head->atomic) || write->action == UPDATE ||
            (rules != CXX20 && write->thread == head->thread))
            continue;
        bool survives = rules == GENEROUS && !releases(write) && may_be_taken_for_a_head(write);
        left &= survives ? write->before[rules] : 0;
    }
    return left;
}

static event_set offered_to(const struct event *read, enum rules rules) {
    event_set offered = 0;
    for (const struct event *head = history + 1; head < read; head++)
        if (writes(head, read->atomic))
            offered |= carried(head, read, rules);
    return offered;
}

/* An acquire synchronises through its own read, and a fence through its thread's earlier ones. */
static event_set happens_before(const struct event *event, enum rules rules) {
    event_set before = UINT64_C(1) << (event - history);
    if (reads(event) && acquires(event))
        before |= offered_to(event, rules);
    for (const struct event *earlier = history + 1; earlier < event; earlier++) {
        if (earlier->thread != event->thread)
            continue;
        before |= earlier->before[rules];
        if (event->action == FENCE && acquires(event) && reads(earlier))
            before |= offered_to(earlier, rules);
    }
    return before;
}

/* ---- The detector ---- */

static void perform(const struct event *event, struct rb_thread *self, struct rb_object *object) {
    if (reads(event))
        rb_order_load(self, &object->released, event->order);
    if (event->action == STORE)
        rb_order_store(self, object, event->order);
    if (event->action == UPDATE)
        rb_order_update(self, object, event->order);
    if (event->action == FENCE)
        rb_order_fence(self, event->order);
}

/* The events at which an access would not race with one that the thread makes now. */
static event_set ordered_before(const struct rb_thread *self) {
    event_set ordered = 0;
    for (uint32_t i = 1; i <= rb_now.events; i++) {
        struct rb_access access = {.event = i};
        access.thread = history[i].thread;
        ordered |= (event_set)rb_is_ordered(self, &access) << i;
    }
    return ordered;
}

/* ---- Histories ---- */

/* Where stores are rare, release sequences grow long. */
static enum action draw_action(uint32_t store_odds, uint64_t *generator) {
    enum action action = rb_draw_below(generator, FENCE + 1);
    return action == STORE && rb_draw_below(generator, store_odds) ? UPDATE : action;
}

/* Many are relaxed, or everything would soon be ordered. */
static int draw_order(enum action action, uint64_t *generator) {
    static const int loads[] = {__ATOMIC_CONSUME, __ATOMIC_ACQUIRE, __ATOMIC_SEQ_CST};
    static const int stores[] = {__ATOMIC_RELEASE, __ATOMIC_SEQ_CST};
    static const int others[] = {__ATOMIC_CONSUME, __ATOMIC_ACQUIRE, __ATOMIC_RELEASE,
                                 __ATOMIC_RELEASE, __ATOMIC_ACQ_REL, __ATOMIC_SEQ_CST};
    if (rb_draw_below(generator, action == FENCE ? 8 : 2) == 0)
        return __ATOMIC_RELAXED;
    return action == LOAD    ? loads[rb_draw_below(generator, RB_COUNT(loads))]
           : action == STORE ? stores[rb_draw_below(generator, RB_COUNT(stores))]
                             : others[rb_draw_below(generator, RB_COUNT(others))];
}

static const char *history_so_far(void) {
    static const char *const actions[] = {"load", "store", "update", "fence"};
    static const char *const orders[] = {"relaxed", "consume", "acquire",
                                         "release", "acq_rel", "seq_cst"};
    static char text[EVENTS * 48];
    char *end = text;
    for (uint32_t i = 1; i <= rb_now.events; i++) {
        const struct event *event = &history[i];
        end += sprintf(end, "\n%2u: thread %u, %s %s %c", i, event->thread, orders[event->order],
                       actions[event->action], event->action == FENCE ? ' ' : "xyz"[event->atomic]);
    }
    return text;
}

/* Returns the events that the detector has got wrong, given the last one and what it orders. */
typedef event_set judge(const struct event *last, event_set ordered);

static void check_history(uint64_t seed, judge *mistakes) {
    struct rb_thread threads[THREADS] = {0};
    struct rb_object atomics[ATOMICS] = {0};
    rb_columns_forget();
    for (uint32_t i = 1; i < THREADS; i++) {
        threads[i].next.thread = i;
        rb_take_column(&threads[i]);
    }
    rb_arena_forget();

    uint64_t generator = seed;
    uint32_t thread_count = 2 + rb_draw_below(&generator, THREADS - 1);
    uint32_t atomic_count = 1 + rb_draw_below(&generator, ATOMICS);
    uint32_t ordering_count = 1 + rb_draw_below(&generator, ATOMICS); /* the rest stay relaxed */
    uint32_t store_odds = 1 + rb_draw_below(&generator, 4);
    for (rb_now.events = 1; rb_now.events <= EVENTS; rb_now.events++) {
        struct event *event = &history[rb_now.events];
        event->action = draw_action(store_odds, &generator);
        event->thread = rb_draw_below(&generator, thread_count);
        event->atomic = rb_draw_below(&generator, atomic_count);
        bool needs_fences = event->action != FENCE && event->atomic >= ordering_count;
        event->order = needs_fences ? __ATOMIC_RELAXED : draw_order(event->action, &generator);
        for (enum rules rules = 0; rules < RULES; rules++)
            event->before[rules] = happens_before(event, rules);

        perform(event, &threads[event->thread], &atomics[event->atomic]);
        event_set wrong = mistakes(event, ordered_before(&threads[event->thread]));
        if (wrong)
            cr_assert_fail("seed %lu: the detector is wrong about events %d and %u of:%s", seed,
                           __builtin_ctzll(wrong), rb_now.events, history_so_far());
    }
}

static void check_histories(judge *mistakes) {
    rb_arena_init();
    rb_columns_init();
    unsigned telling = 0;
    for (uint64_t seed = 1; seed <= HISTORIES; seed++) {
        check_history(seed, mistakes);
        telling += history[EVENTS].before[C11] != history[EVENTS].before[CXX20];
    }
    cr_assert_gt(telling, HISTORIES / 100, "only %u histories tell C11 from C++20", telling);
}

static event_set left_unordered(const struct event *last, event_set ordered) {
    return (last->before[C11] | last->before[CXX20]) & ~ordered;
}

static event_set ordered_for_no_reason(const struct event *last, event_set ordered) {
    return ordered & ~last->before[GENEROUS];
}

Test(order, what_either_standard_orders_does_not_race) {
    check_histories(left_unordered);
}

Test(order, what_not_even_the_generous_rules_order_races) {
    check_histories(ordered_for_no_reason);
}
