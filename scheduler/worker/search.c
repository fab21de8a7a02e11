#include "scheduler/worker/search.h"

#include "scheduler/base/channel.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/core/family.h"
#include "scheduler/decide/coverage.h"
#include "scheduler/decide/fairness.h"
#include "scheduler/decide/spin.h"
#include "scheduler/memory/atomic.h"
#include "scheduler/memory/strengthen.h"
#include "scheduler/worker/unlearn.h"
#include "scheduler/worker/work.h"

static struct {
    uint32_t number;
    const struct rb_strategy *strategy;
    void *state;
    struct rb_schedule terms;
} search;

static RB_TRAVELS uint32_t children_begun;
static RB_TRAVELS bool child_has_more; /* schedules to try under the first process's present one */

/* ThreadSanitizer carries out each atomic itself. */
static void begin_memory_model(void) {
    bool may_be_stale = rb_work->flags & RB_STALE_LOADS && !rb_hello.tsan;
    rb_stale_aim_begin(search.strategy, &search.terms, may_be_stale);
    rb_strengthen_begin(rb_work->orders, rb_work->order_count, rb_work->flags & RB_LIST_ORDERS);
    rb_atomics_begin(search.strategy->systematic);
}

void rb_search_begin(void) {
    search.number = rb_own_member ? RB_MIN(children_begun + 1, rb_last_search) : 0;
    children_begun = search.number;
    bool is_early = !rb_process.after_snapshot || rb_now.in_opening;
    search.strategy = is_early || rb_work->is_replay ? &rb_calm_strategy : rb_strategy;
    search.terms =
        (struct rb_schedule){rb_own_member ? rb_hash(rb_now.seed, rb_own_member) : rb_now.seed,
                             rb_work->index, rb_config.preemptions, rb_arena_allocate};
    search.state = search.strategy->begin(rb_search_memory(search.number), &search.terms);
    rb_pick_begin(search.strategy, search.state, &search.terms);
    if (!is_early) {
        begin_memory_model();
        rb_heed_racy_sites();
    }
    rb_now.long_run = RB_SHORTEST_LONG_RUN;
    rb_now.next_point = rb_now.events + rb_now.long_run;
    rb_set_next_stop();
}

static void warn(const char *text) {
    rb_warn("%s", text);
}

/* A child that has no schedule left starts again, for as long as another has some. */
static void learn_in_child(const struct rb_outcome *outcome) {
    uint64_t bit = UINT64_C(1) << search.number;
    if (search.number == rb_last_search)
        return;
    if (!search.strategy->learn(rb_search_memory(search.number), search.state, outcome)) {
        rb_work->exhausted_searches |= bit;
        rb_forget_search(search.number);
    }
    child_has_more |= search.strategy->systematic && !(rb_work->exhausted_searches & bit);
}

bool rb_search_learn(bool failed) {
    if (rb_own_member && !rb_work->is_replay)
        rb_prepare_to_unlearn(search.number);
    struct rb_outcome outcome = {
        .failed = failed,
        .new_points = rb_block_memory_commit(),
        .new_pairs = !rb_work->is_replay && rb_coverage_commit(),
        .order = rb_order_hash(),
        .threads = (const struct rb_event *const *)rb_threads.all,
        .thread_count = rb_threads.count,
        .warn = warn,
    };
    outcome.new_points |= search.strategy->systematic && rb_stale_loads_begin();
    if (!rb_own_member)
        rb_fairness_learn(failed);
    if (!search.strategy->learn || (!rb_own_member && child_has_more && !outcome.new_points))
        return false;
    if (rb_own_member) {
        learn_in_child(&outcome);
        return false;
    }
    rb_work->exhausted_searches = 0;
    if (search.strategy->learn(rb_search_memory(0), search.state, &outcome))
        return false;
    if (!rb_lengthen_polls())
        return true;
    rb_forget_search(0);
    return false;
}
