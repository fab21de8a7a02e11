/* Clocks whose columns are shared and narrowed, against clocks with an entry for every thread, on
 * seeded random histories of threads that start, lock, end and join. */
#include "scheduler/base/lifetime.h"
#include "scheduler/detect/builtin/race.h"

#include <criterion/criterion.h>

enum { THREADS = 24, LOCKS = 3, EVENTS = 160, HISTORIES = 3000 };

enum action { START, END, JOIN, RELEASE, ACQUIRE, ACTIONS };

struct wide_clock {
    uint32_t of[THREADS];
};

/* A lock, or a thread's end. */
struct place {
    struct rb_object object;
    struct wide_clock clock;
};

static struct history {
    struct rb_thread threads[THREADS];
    struct wide_clock clocks[THREADS];
    struct place locks[LOCKS], ends[THREADS];
    uint32_t thread_of[EVENTS + 1];
    uint32_t started;
    bool has_shared, has_narrowed;
} history;

static void merge(struct wide_clock *to, const struct wide_clock *from) {
    for (size_t i = 0; i < THREADS; i++)
        to->of[i] = RB_MAX(to->of[i], from->of[i]);
}

static bool has_ended(uint32_t thread) {
    return history.threads[thread].next.state == RB_THREAD_FINISHED;
}

static void start(struct rb_thread *self) {
    uint32_t number = history.started++;
    history.threads[number].next.thread = number;
    history.clocks[number] = history.clocks[rb_number(self)];
    rb_threads.live++;
    rb_order_start(self, &history.threads[number]);
    history.has_shared |= rb_columns[number] != number;
}

static void end(struct rb_thread *self) {
    self->object = &history.ends[rb_number(self)].object;
    history.ends[rb_number(self)].clock = history.clocks[rb_number(self)];
    rb_order_end(self);
    self->next.state = RB_THREAD_FINISHED;
    rb_threads.live--;
}

static void acquire(struct rb_thread *self, enum rb_op op, struct place *place) {
    uint32_t width = rb_vclock_width;
    self->next.op = op;
    rb_acquire(self, &place->object);
    merge(&history.clocks[rb_number(self)], &place->clock);
    history.has_narrowed |= rb_vclock_width < width;
}

static void act(struct rb_thread *self, uint64_t *generator) {
    enum action action = rb_draw_below(generator, ACTIONS);
    struct place *lock = &history.locks[rb_draw_below(generator, LOCKS)];
    uint32_t other = rb_draw_below(generator, history.started);
    bool may_end = rb_threads.live > 1 && (rb_number(self) || rb_draw_below(generator, 16) == 0);
    if (action == START) {
        /* In bursts, as a pool does, so that the clocks grow wide. */
        for (uint32_t left = rb_draw_below(generator, 4); left && history.started < THREADS; left--)
            start(self);
    } else if (action == END && may_end) {
        end(self);
    } else if (action == JOIN && has_ended(other)) {
        acquire(self, RB_OP_JOIN, &history.ends[other]);
    } else if (action == ACQUIRE) {
        acquire(self, RB_OP_LOCK, lock);
    } else {
        rb_release(self, &lock->object);
        merge(&lock->clock, &history.clocks[rb_number(self)]);
    }
}

static void check_view_of(uint32_t thread, uint64_t seed) {
    for (uint32_t event = 1; event <= rb_now.events; event++) {
        uint32_t other = history.thread_of[event];
        bool is_before = event <= history.clocks[thread].of[other];
        if (rb_happens_before(other, event, &history.threads[thread]) != is_before)
            cr_assert_fail("seed %lu: after event %u, thread %u is wrong about event %u", seed,
                           rb_now.events, thread, event);
    }
}

static void check_history(uint64_t seed) {
    static struct rb_thread *first = history.threads;
    history = (struct history){.started = 1};
    rb_threads = (struct rb_threads){.all = &first, .live = 1};
    rb_columns_forget();
    rb_arena_forget();

    uint64_t generator = seed;
    for (rb_now.events = 1; rb_now.events <= EVENTS; rb_now.events++) {
        uint32_t thread;
        do
            thread = rb_draw_below(&generator, history.started);
        while (has_ended(thread));
        history.thread_of[rb_now.events] = thread;
        history.clocks[thread].of[thread] = rb_now.events;
        act(&history.threads[thread], &generator);
        if (!has_ended(thread))
            check_view_of(thread, seed);
    }
}

Test(columns, order_exactly_what_an_entry_for_every_thread_would) {
    rb_arena_init();
    rb_columns_init();
    unsigned shared = 0, narrowed = 0;
    for (uint64_t seed = 1; seed <= HISTORIES; seed++) {
        check_history(seed);
        shared += history.has_shared;
        narrowed += history.has_narrowed;
    }
    cr_assert_gt(shared, HISTORIES / 20, "only %u histories share a column", shared);
    cr_assert_gt(narrowed, HISTORIES / 20, "only %u histories narrow the clocks", narrowed);
}
