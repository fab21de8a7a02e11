#include "scheduler/worker/work.h"

#include "scheduler/base/addresses.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/base/system.h"
#include "scheduler/decide/block_memory.h"
#include "scheduler/decide/choice.h"
#include "scheduler/decide/coverage.h"
#include "scheduler/report/finding.h"
#include "scheduler/strategy/strategies.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { MAX_STACK_EVENTS = 16 * 1024 * 1024, MAX_SEARCHES = 64 };
#define SEARCHES_ROOM (3 * RB_GIB)

struct rb_work *rb_work;
const struct rb_strategy *rb_strategy;
uint32_t rb_last_search;
static char *search_memory;
static size_t search_size;

static const struct rb_strategy *load_plugin(const char *path) {
    void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!plugin)
        rb_refuse("cannot load the strategy: %s", dlerror());
    const struct rb_strategy *strategy = dlsym(plugin, "rb_strategy_plugin");
    if (!strategy)
        rb_refuse("%s is no strategy: it does not define rb_strategy_plugin", path);
    if (strategy->version == 0 || strategy->version > RB_STRATEGY_VERSION)
        rb_refuse("%s is a strategy of version %u, and this racebench knows up to %d", path,
                  strategy->version, RB_STRATEGY_VERSION);
    if (!strategy->name || !strategy->begin || !strategy->choose || strategy->memory_size > RB_GIB)
        rb_refuse("%s needs a name, begin and choose, and at most 1 GiB of memory", path);
    return strategy;
}

bool rb_strategy_is_plugin(void) {
    return strchr(rb_config.strategy, '/');
}

static void reserve_plan(struct rb_given_plan *plan) {
    plan->runs = rb_reserve_shared(RB_MAX_RUNS * sizeof *plan->runs);
    plan->choices = rb_reserve_shared(RB_MAX_CHOICES * sizeof *plan->choices);
}

void rb_work_init(void) {
    rb_work = rb_reserve_shared(sizeof *rb_work);
    reserve_plan(&rb_work->plan);
    reserve_plan(&rb_work->near_plan);
    rb_work->stack_events = rb_reserve_shared(MAX_STACK_EVENTS * sizeof(uint32_t));
    rb_work->orders = rb_reserve_shared(RB_MAX_ORDERS * sizeof *rb_work->orders);

    const char *name = rb_config.strategy;
    if (!rb_is_controlled())
        return;
    rb_strategy =
        rb_strategy_is_plugin() ? load_plugin(name) : rb_strategy_named(*name ? name : "auto");
    if (!rb_strategy)
        rb_refuse("there is no scheduler '%s'; 'racebench list' names them", name);
    search_size = rb_round_up(rb_strategy->memory_size + 1, RB_PAGE);
    rb_last_search = (uint32_t)RB_MIN(SEARCHES_ROOM / search_size, MAX_SEARCHES) - 1;
    search_memory = rb_reserve_shared((rb_last_search + 1) * search_size);
}

static void receive_plan(struct rb_given_plan *plan, struct rb_plan counts) {
    if (counts.run_count > RB_MAX_RUNS || counts.choice_count > RB_MAX_CHOICES)
        rb_refuse("the trace has more than the limit of %d runs or %d choices", RB_MAX_RUNS,
                  RB_MAX_CHOICES);
    plan->counts = counts;
    rb_receive(plan->runs, counts.run_count * sizeof *plan->runs);
    rb_receive(plan->choices, counts.choice_count * sizeof *plan->choices);
    qsort(plan->choices, counts.choice_count, sizeof *plan->choices, rb_compare_choices);
}

void *rb_search_memory(uint32_t search) {
    rb_work->searches_used = RB_MAX(rb_work->searches_used, search + 1);
    return search_memory + search * search_size;
}

void rb_forget_search(uint32_t search) {
    if (search_size > RB_MIB)
        rb_syscall(SYS_madvise, rb_search_memory(search), search_size, MADV_REMOVE);
    else
        memset(rb_search_memory(search), 0, rb_strategy->memory_size);
}

static void forget_searches(void) {
    for (uint32_t search = 0; search < rb_work->searches_used; search++)
        rb_forget_search(search);
    rb_work->searches_used = 0;
    rb_work->exhausted_searches = 0;
}

static void take(bool is_replay, uint64_t first_seed, uint32_t count, uint32_t flags) {
    rb_work->is_replay = is_replay;
    rb_work->first_seed = first_seed;
    rb_work->index = 0;
    rb_work->count = count;
    rb_work->flags = flags;
    rb_block_memory_forget(is_replay);
    rb_coverage_forget();
    rb_findings_forget();
}

static void finish_request(bool complete) {
    struct rb_done_reply done = {complete, RB_MAX_SURPRISES};
    rb_work->index = rb_work->count;
    rb_reply(RB_REPLY_DONE, &done, sizeof done);
    rb_flush();
}

static void receive_request(void) {
    struct rb_header header;
    rb_receive(&header, sizeof header);
    if (header.type == RB_REQUEST_GUIDE) {
        struct rb_plan counts;
        rb_receive(&counts, sizeof counts);
        receive_plan(&rb_work->near_plan, counts);
        rb_work->has_near_plan = true;
    } else if (header.type == RB_REQUEST_ORDERS &&
               header.size <= RB_MAX_ORDERS * sizeof *rb_work->orders) {
        rb_work->order_count = header.size / sizeof *rb_work->orders;
        rb_receive(rb_work->orders, header.size);
    } else if (header.type == RB_REQUEST_BLOCK) {
        struct rb_block_request block;
        rb_receive(&block, sizeof block);
        rb_work->stack_count = 0;
        forget_searches();
        take(false, block.first_seed, block.count, block.flags);
        if (block.count == 0)
            finish_request(false);
    } else if (header.type == RB_REQUEST_REPLAY && rb_is_controlled()) {
        struct rb_replay_request replay;
        rb_receive(&replay, sizeof replay);
        receive_plan(&rb_work->plan, replay.plan);
        if (replay.stack_count > MAX_STACK_EVENTS)
            rb_refuse("a replay asks for more than the limit of %d stacks", MAX_STACK_EVENTS);
        rb_work->stack_count = replay.stack_count;
        rb_receive(rb_work->stack_events, replay.stack_count * sizeof(uint32_t));
        take(true, 0, 1, replay.flags);
    } else {
        rb_refuse("the program cannot serve a request of type %u", header.type);
    }
}

void rb_work_await(void) {
    while (rb_work->index == rb_work->count)
        receive_request();
}

void rb_work_advance(bool exhausted) {
    if (++rb_work->index == rb_work->count || exhausted) {
        finish_request(exhausted);
    } else if (atomic_load_explicit(&rb_work->flush_due, memory_order_relaxed)) {
        rb_work->flush_due = false;
        rb_flush();
    }
}
