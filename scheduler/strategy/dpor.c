/* Two steps race if they are dependent and nothing else orders them. For each race, some thread
 * must be tried before the first step that leads to an order in which the second comes first. This
 * is Source-DPOR (Abdulla et al., POPL 2014), with two additions.
 *
 * A step that can block races with every dependent step that its own thread is not already after.
 * Otherwise a lock would race only with the unlock before it, and those two cannot be swapped.
 *
 * Under a bound on preemptions, the one thread that Source-DPOR picks may need more of them than
 * another would. So there every step is treated as one that can block, and every thread is tried
 * before the first step of a race. No order within the bound is lost: a preemption before a step
 * that races with nothing can be put off until after it, at no extra cost.
 */
#include "scheduler/strategy/dpor.h"

/* Steps that stay within one line of memory are chained by it, so that a step is compared only with
 * those nearby and with the few that are not so confined. */
enum { LINE_SHIFT = 6 };

struct analysis {
    const struct rb_dpor_history *history;
    /* Two tables with a row for each step and a column for each thread. The first counts the steps
     * up to the thread's last one that happens before this one; the second holds the index of the
     * thread's first step after this one, or RB_NONE. */
    uint32_t *clocks, *following;
    /* Steps are counted from 1 in these, and 0 is none. */
    uint32_t *earlier; /* the step before this one in its chain */
    uint32_t *lines, line_mask, last_unconfined;
    uint32_t latest[RB_MAX_SET_THREADS]; /* a thread's last step, or the one that created it */
};

static uint32_t *row(const struct analysis *analysis, uint32_t *table, uint32_t step) {
    return table + (size_t)step * analysis->history->thread_count;
}

static bool is_confined(const struct rb_event *event) {
    return !event->timed && !event->range_count && event->op != RB_OP_EXIT &&
           (!event->size ||
            event->object >> LINE_SHIFT == (event->object + event->size - 1) >> LINE_SHIFT);
}

static uint32_t *chain_of(struct analysis *analysis, const struct rb_event *event) {
    if (!is_confined(event))
        return &analysis->last_unconfined;
    return &analysis->lines[rb_mix(event->object >> LINE_SHIFT) & analysis->line_mask];
}

static bool can_block(const struct rb_event *event) {
    return event->timed || event->op == RB_OP_LOCK || event->op == RB_OP_LOCK_SHARED ||
           event->op == RB_OP_WAKE || event->op == RB_OP_JOIN;
}

/* Whether `second` waits for `first`, wherever its thread stands. */
static bool waits_for(const struct rb_event *second, const struct rb_event *first) {
    return !second->timed && second->object == first->object &&
           ((second->op == RB_OP_LOCK && first->op == RB_OP_UNLOCK) ||
            (second->op == RB_OP_JOIN && first->op == RB_OP_END));
}

/* The threads that can go first, at step `first`, in an order where step `second` precedes it. */
static rb_thread_set openers(const struct analysis *analysis, uint32_t first, uint32_t second) {
    const struct rb_dpor_history *history = analysis->history;
    const uint32_t *following = row(analysis, analysis->following, first);
    const uint32_t *second_clock = row(analysis, analysis->clocks, second);
    rb_thread_set threads = 0;
    bool second_is_free = true;
    for (uint32_t thread = 0; thread < history->thread_count; thread++) {
        uint32_t step = following[thread];
        if (step >= second || thread == history->steps[first].event.thread)
            continue;
        const uint32_t *clock = row(analysis, analysis->clocks, step);
        bool is_free = true;
        for (uint32_t other = 0; other < history->thread_count && is_free; other++)
            is_free = other == thread || clock[other] <= first;
        if (is_free) {
            threads |= rb_only(thread);
            second_is_free &= second_clock[thread] <= step;
        }
    }
    return threads | (second_is_free ? rb_only(history->steps[second].event.thread) : 0);
}

static void reverse(const struct analysis *analysis, uint32_t first, uint32_t second) {
    struct rb_dpor_step *step = &analysis->history->steps[first];
    const struct rb_event *event = &analysis->history->steps[second].event;
    if (analysis->history->bounded) {
        step->wanted = step->offered;
        return;
    }
    if (waits_for(event, &step->event))
        return;
    rb_thread_set threads = openers(analysis, first, second);
    if (threads & (step->wanted | step->asleep))
        return;
    rb_thread_set possible = threads & step->offered;
    if (possible & rb_only(event->thread))
        step->wanted |= rb_only(event->thread);
    else if (possible)
        step->wanted |= possible & -possible;
    else if (threads & step->giving_way) /* any other thread's step may release it */
        step->wanted = step->offered;
}

static bool overwrites(const struct rb_event *write, const struct rb_event *event) {
    return write->writes && write->object <= event->object &&
           event->object + event->size <= write->object + write->size;
}

/* Works out a step's clock, and lists the steps that it races with. Returns their number. */
static uint32_t find_races(struct analysis *analysis, uint32_t index, uint32_t *races) {
    static const uint32_t start_of_time[RB_MAX_SET_THREADS];
    const struct rb_dpor_history *history = analysis->history;
    const struct rb_event *event = &history->steps[index].event;
    uint32_t latest = analysis->latest[event->thread];
    const uint32_t *before = latest ? row(analysis, analysis->clocks, latest - 1) : start_of_time;
    uint32_t *clock = row(analysis, analysis->clocks, index);
    __builtin_memcpy(clock, before, history->thread_count * sizeof *clock);
    const uint32_t *ordered = history->bounded || can_block(event) ? before : clock;

    bool confined = is_confined(event);
    if (confined && !event->size && !analysis->last_unconfined)
        return 0;
    uint32_t ran = index < history->step_count ? index : history->step_count;
    uint32_t near = confined ? *chain_of(analysis, event) : ran;
    uint32_t far = confined ? analysis->last_unconfined : 0, count = 0;
    while (near || far) {
        uint32_t *next = near > far ? &near : &far, other = *next - 1;
        *next = confined ? analysis->earlier[other] : other;
        const struct rb_event *earlier = &history->steps[other].event;
        if (!rb_dependent(earlier, event))
            continue;
        if (ordered[earlier->thread] <= other) {
            races[count++] = other;
            const uint32_t *its = row(analysis, analysis->clocks, other);
            for (uint32_t thread = 0; thread < history->thread_count; thread++)
                clock[thread] = its[thread] > clock[thread] ? its[thread] : clock[thread];
        }
        /* Whatever came earlier and matters to this step mattered to that one too. */
        if (confined && ordered[earlier->thread] > other && overwrites(earlier, event))
            break;
    }
    return count;
}

static void record(struct analysis *analysis, uint32_t index) {
    const struct rb_dpor_history *history = analysis->history;
    const struct rb_dpor_step *step = &history->steps[index];
    uint32_t *chain = chain_of(analysis, &step->event);
    analysis->earlier[index] = *chain;
    *chain = index + 1;
    analysis->latest[step->event.thread] = index + 1;
    uint32_t then = index + 1 < history->step_count ? step[1].thread_count : history->thread_count;
    for (uint32_t created = step->thread_count; created < then; created++)
        analysis->latest[created] = index + 1;
}

static void fill_following(struct analysis *analysis) {
    const struct rb_dpor_history *history = analysis->history;
    size_t row_size = history->thread_count * sizeof(uint32_t);
    __builtin_memset(row(analysis, analysis->following, history->step_count - 1), 0xff, row_size);
    for (uint32_t index = history->step_count - 1; index; index--) {
        uint32_t *following = row(analysis, analysis->following, index - 1);
        __builtin_memcpy(following, row(analysis, analysis->following, index), row_size);
        following[history->steps[index].event.thread] = index;
    }
}

void rb_dpor(const struct rb_dpor_history *history, rb_allocator *allocate) {
    if (!history->step_count)
        return;
    uint32_t total = history->step_count + history->pending_count;
    size_t table_size = (size_t)total * history->thread_count * sizeof(uint32_t);
    uint32_t line_count = 2U << (31 - __builtin_clz(total));
    struct analysis analysis = {
        .history = history,
        .clocks = allocate(table_size),
        .following = allocate(table_size),
        .earlier = allocate(total * sizeof(uint32_t)),
        .lines = allocate(line_count * sizeof(uint32_t)),
        .line_mask = line_count - 1,
    };
    uint32_t *races = allocate(total * sizeof *races);
    fill_following(&analysis);
    for (uint32_t index = 0; index < total; index++) {
        uint32_t count = find_races(&analysis, index, races);
        row(&analysis, analysis.clocks, index)[history->steps[index].event.thread] = index + 1;
        for (uint32_t i = 0; i < count && index >= history->first_new; i++)
            reverse(&analysis, races[i], index);
        if (index < history->step_count)
            record(&analysis, index);
    }
}
