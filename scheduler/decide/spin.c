#include "scheduler/decide/spin.h"

#include "scheduler/base/channel.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/decide/block_memory.h"

enum {
    /* A short retry loop is no spin. After FEW repeats a thread gives way in half the schedules,
     * and after SOME in all, unless it is to outlast the others. */
    FEW_REPEATS = 6,
    SOME_REPEATS = 24,
    /* Real pools spin up to a million rounds and then sleep, and the bugs are in going to sleep.
     * A block tries each loop for this long once, and one seed in a thousand tries it for longer.
     */
    USUAL_TRIAL = 1 << 15,
    LONG_TRIAL = 1 << 22,
    /* A round that sleeps costs about that many plain ones. */
    SLEEP_WEIGHT = 16,
    /* A systematic search that has cut a loop which counts allows this many times the repeats. */
    POLL_GROWTH = 8
};

#define OP(name) (1U << RB_OP_##name)
/* These may be waiting for another thread whatever else the loop writes. */
static const uint32_t polls = OP(LOAD) | OP(STORE) | OP(UPDATE) | OP(FENCE) | OP(YIELD) |
                              OP(SLEEP) | OP(CLOCK) | OP(TRY_LOCK) | OP(JOIN);
static const uint32_t changes = OP(FREE) | OP(OPAQUE) | OP(CREATE) | OP(START) | OP(END);
/* After these, a thread that spins on their object may find something new. */
static const uint32_t publishes = OP(WRITE) | OP(UNLOCK) | OP(SIGNAL);

static RB_TRAVELS uint32_t epoch;

static struct {
    uint64_t generator;
    uint32_t trial;
    bool varied;
    bool systematic;
    bool hasty;   /* give way after FEW_REPEATS */
    bool outlast; /* run loops that are known to be bounded to their end */
} spins;

void rb_spin_begin(uint64_t seed, bool varied, bool systematic) {
    spins.systematic = systematic;
    spins.generator = ~seed;
    uint64_t bits = rb_draw(&spins.generator);
    spins.varied = varied;
    spins.hasty = !varied || bits % 2 == 0;
    spins.outlast = varied && bits % 8 < 5;
    spins.trial = seed % 1024 == 512 ? LONG_TRIAL : USUAL_TRIAL;
}

static uint64_t filter_bit(uintptr_t address) {
    return UINT64_C(1) << rb_hash(0, address / 8) % 64;
}

static bool is_repeat(struct rb_thread *self) {
    struct rb_spin *spin = &self->spin;
    /* In the other order they would be read as one word, which has to wait for both stores. */
    uint64_t place = (uint64_t)self->next.site << 32 | self->next.context;
    spin->plain_writes += rb_now.wrote_plainly;
    uint64_t writes = polls >> self->next.op & 1 ? 0 : spin->plain_writes;
    uint32_t key = (uint32_t)rb_hash(rb_hash(place + self->next.op, self->address) + spin->changes,
                                     writes << 32 | rb_now.footprint);
    rb_now.footprint = 0;
    rb_now.wrote_plainly = false;
    uint32_t matches = 0;
    for (size_t i = 0; i < RB_RECENT_POINTS; i++)
        matches |= spin->recent[i] == key;
    if (matches)
        return true;
    spin->recent[spin->recent_count++ % RB_RECENT_POINTS] = key;
    return false;
}

uint32_t rb_spin_epoch(void) {
    return epoch;
}

uint32_t rb_quiet_repeats(const struct rb_spin *spin) {
    return spin->quiet_epoch == epoch ? spin->quiet : 0;
}

static void alert_watchers(uintptr_t address) {
    for (uint32_t i = rb_giving_way.count; i > 0; i--) {
        struct rb_thread *watcher = rb_giving_way.threads[i - 1];
        if (watcher->spin.addresses & filter_bit(address))
            rb_set_state(watcher, RB_THREAD_RUNNABLE);
    }
}

static void stop_spinning(struct rb_thread *self) {
    struct rb_spin *spin = &self->spin;
    /* Nothing else ran between its last repeats and its end, so it ended by itself. */
    if (spin->loop && spin->free_repeats && rb_quiet_repeats(spin) >= SOME_REPEATS / 2)
        spin->loop->bound = spin->repeats;
    /* Others may have been waiting for the same moment. */
    if (rb_has_repeated(spin, RB_OP_CLOCK))
        alert_watchers(RB_CLOCK_OBJECT);
    spin->repeats = spin->free_repeats = spin->only_loads = spin->ops = 0;
    spin->addresses = 0;
    spin->outlasting = spin->was_sampled = false;
    spin->loop = NULL;
    rb_now.coasts = false;
    rb_cycle_forget(self);
}

/* A load tells a reader more than the yield or sleep beside it, and comes earlier in rb_op. */
static void note_anchor(struct rb_thread *self) {
    const struct rb_event *event = &self->next;
    uint64_t rank = (uint64_t)event->op << 56 | rb_hash_place(event->site, event->context) >> 8;
    if (self->spin.repeats == 1 || rank < self->spin.anchor.rank)
        self->spin.anchor = (struct rb_anchor){rank, self->address, event->site, event->context, 0};
}

/* Start-up code often repeats itself a little, and that need not end the opening. */
static struct rb_loop *loop_of(const struct rb_spin *spin) {
    static struct rb_loop unknown;
    if (rb_now.in_opening && spin->repeats < RB_SHORT_SPIN)
        return memset(&unknown, 0, sizeof unknown);
    rb_need_search();
    return rb_known_loop((uint32_t)spin->anchor.rank | 1);
}

bool rb_spin_continues(struct rb_thread *self) {
    struct rb_spin *spin = &self->spin;
    if (rb_likely(!is_repeat(self))) {
        if (spin->repeats)
            stop_spinning(self);
        spin->watched -= spin->watched > 0;
        epoch++;
        return false;
    }

    spin->fewest_held =
        spin->repeats++ ? RB_MIN(spin->fewest_held, self->locks.count) : self->locks.count;
    spin->quiet = rb_quiet_repeats(spin) + (self->wait.deadline == RB_FOREVER ? 1 : SLEEP_WEIGHT);
    spin->quiet_epoch = epoch;
    spin->addresses |= filter_bit(self->next.object);
    spin->only_loads = self->next.op == RB_OP_LOAD ? spin->only_loads + 1 : 0;
    spin->ops |= 1U << self->next.op;
    if (spin->repeats == 1 && spins.systematic) {
        spin->patience = FEW_REPEATS;
        rb_cycle_begin(self);
    }
    if (spin->repeats <= RB_RECENT_POINTS)
        note_anchor(self);
    if (spin->repeats == FEW_REPEATS || (rb_now.in_opening && spin->repeats >= RB_SHORT_SPIN))
        spin->loop = loop_of(spin);
    return rb_take_free_repeat(spin);
}

void rb_spin_missed(struct rb_thread *self) {
    self->spin.free_repeats = self->spin.only_loads = 0;
}

void rb_spin_cut_short(struct rb_thread *self) {
    struct rb_spin *spin = &self->spin;
    spin->free_repeats = RB_MIN(spin->free_repeats, SOME_REPEATS);
    if (spin->outlasting)
        spin->loop->outlasted = RB_MAX(spin->loop->outlasted, USUAL_TRIAL);
}

void rb_spin_ran(struct rb_thread *self) {
    if (self->spin.repeats && !self->spin.anchor.event)
        self->spin.anchor.event = rb_now.events;
    if (changes >> self->next.op & 1)
        self->spin.changes++;
    else if (rb_giving_way.count && publishes >> self->next.op & 1 && !self->spin.repeats)
        alert_watchers(self->next.object);
}

void rb_spin_changed(struct rb_thread *self) {
    self->spin.changes++;
    if (rb_giving_way.count)
        alert_watchers(self->next.object);
}

/* How many more repeats to allow though others could run. */
static uint32_t allowance(const struct rb_spin *spin) {
    const struct rb_loop *loop = spin->loop;
    bool may_end = !loop->endless && !loop->was_livelock;
    /* A long trial takes seconds by the clock, and would reach a generous deadline. */
    uint32_t trial = rb_has_repeated(spin, RB_OP_CLOCK) ? USUAL_TRIAL : spins.trial;
    if (!loop->bound)
        return spins.varied && may_end && loop->outlasted < trial ? trial : 0;
    /* The longer the loop, the rarer, so that it costs a schedule little on average. */
    bool affordable = rb_draw_below(&spins.generator, loop->bound) < USUAL_TRIAL;
    return spins.outlast && affordable ? 2 * loop->bound : 0;
}

/* A poll that gives up after some tries can fail, so a systematic search must reach its end. */
static bool may_poll_on(struct rb_thread *self) {
    struct rb_spin *spin = &self->spin;
    if (spin->repeats >= spin->patience && !self->cycle.is_closed &&
        spin->patience < rb_block_memory->longest_poll)
        spin->patience *= POLL_GROWTH;
    return spin->repeats < spin->patience;
}

static void note_cut(const struct rb_thread *self) {
    if (rb_runnable.count + rb_giving_way.count + rb_clock.timer_count == 1)
        return;
    if (spins.varied || spins.systematic)
        rb_assume("spin", "a thread that spun",
                  "was made to give way, so orders in which it spins for longer were left out");
    rb_block_memory->has_cut_poll |= spins.systematic && !self->cycle.is_closed;
}

bool rb_lengthen_polls(void) {
    if (!rb_block_memory->has_cut_poll)
        return false;
    rb_block_memory->has_cut_poll = false;
    rb_block_memory->longest_poll =
        POLL_GROWTH * RB_MAX(rb_block_memory->longest_poll, FEW_REPEATS);
    return true;
}

bool rb_spin_gives_way(struct rb_thread *self) {
    struct rb_spin *spin = &self->spin;
    if (spin->outlasting && !spin->free_repeats) {
        spin->outlasting = false;
        spin->loop->outlasted = RB_MAX(spin->loop->outlasted, spin->repeats);
        spin->loop->bound = 0;
    } else if (spin->repeats == SOME_REPEATS) {
        spin->free_repeats = allowance(spin);
        spin->outlasting = spin->free_repeats > 0;
    }
    bool soon = spins.hasty && !(spins.outlast && spin->loop->bound);
    /* Giving way with a lock of the loop's in hand would let nobody in. */
    if (spin->outlasting || self->locks.count > spin->fewest_held ||
        (spin->repeats < SOME_REPEATS && !soon) || (spins.systematic && may_poll_on(self)))
        return false;
    note_cut(self);
    spin->free_repeats = 0;
    return true;
}
