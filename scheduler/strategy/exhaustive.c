/* A depth-first search of every order that differs, and of every choice.
 *
 * The block's memory is a stack of decisions. A schedule follows the stack, whose top was changed,
 * and then runs on without preempting. dpor.c says which other threads must be tried where. Sleep
 * sets (Godefroid, 1996) keep a thread from running where that would only repeat a covered order.
 *
 * Under a bound on preemptions every thread is tried where a switch is free, and only a preempted
 * thread sleeps: the covered order must not need more preemptions than the one that it stands for.
 */
#include "scheduler/strategy/dpor.h"
#include "scheduler/strategy/strategies.h"

enum { MAX_DECISIONS = 1 << 16, MAX_CHOICE_BOUND = 256 };

#define GAP "the exhaustive search cannot be complete: "
static const char too_long[] = GAP "a schedule has more than 65536 points; make the test smaller";
static const char too_many_threads[] = GAP "a schedule has more than 64 threads; use fewer";
static const char too_many_values[] =
    GAP "the program draws a random number from more than 256 values; draw from fewer";
static const char unrepeatable[] =
    GAP "the same decisions led to another schedule; keep the program from reading what changes "
        "between runs";
static const char starved[] =
    GAP "a thread ran so long that racebench made it give way; make the test smaller";

struct decision {
    rb_thread_set offered; /* 0 for a choice */
    rb_thread_set wanted, tried;
    uint32_t taken; /* the thread, or the choice's value */
    uint32_t bound; /* of a choice */
};

struct memory {
    uint32_t depth;
    const char *gap; /* why the search cannot be complete, or NULL */
    bool spent;      /* the stack is done with, but there is a gap: the rest is random */
    struct decision stack[MAX_DECISIONS];
};

struct state {
    const struct memory *memory;
    rb_allocator *allocate;
    uint64_t generator;
    void *random_walk; /* set once the stack is spent */
    uint32_t preemptions_left;
    struct decision *decisions;
    uint32_t depth, decision_capacity, step_capacity;
    struct rb_dpor_history history;
    rb_thread_set asleep;
    uint32_t last_thread;
    bool adrift; /* the rest of this schedule is not part of the search */
    const char *gap;
};

static void *begin(const void *block, const struct rb_schedule *schedule) {
    struct state *state = schedule->allocate(sizeof *state);
    state->memory = block;
    state->allocate = schedule->allocate;
    state->generator = rb_mix(schedule->seed);
    state->preemptions_left = schedule->preemptions;
    state->history.bounded = schedule->preemptions != RB_NONE;
    state->adrift = state->memory->spent;
    if (state->memory->spent)
        state->random_walk = rb_strategy_pos.begin(NULL, schedule);
    return state;
}

static struct rb_dpor_step *add_step(struct state *state, const struct rb_event *event) {
    struct rb_dpor_history *history = &state->history;
    uint32_t index = history->step_count + history->pending_count;
    history->steps = rb_grow_array(state->allocate, history->steps, &state->step_capacity,
                                   index + 1, sizeof *history->steps);
    struct rb_dpor_step *step = &history->steps[index];
    step->event = *event;
    if (event->range_count) {
        size_t size = event->range_count * sizeof *event->ranges;
        step->event.ranges = __builtin_memcpy(state->allocate(size), event->ranges, size);
    }
    return step;
}

/* Ends the part of the schedule that belongs to the search, and notes where the threads stand. */
static void cast_off(struct state *state, const struct rb_event *const *threads, uint32_t count) {
    struct rb_dpor_history *history = &state->history;
    state->adrift = true;
    history->thread_count = count < RB_MAX_SET_THREADS ? count : RB_MAX_SET_THREADS;
    for (uint32_t thread = 0; thread < history->thread_count; thread++)
        if (threads[thread]->state != RB_THREAD_FINISHED) {
            add_step(state, threads[thread]);
            history->pending_count++;
        }
}

static bool is_replaying(const struct state *state) {
    return state->depth < state->memory->depth;
}

/* Pushes the stack's own decision while it is being followed, and `fresh` after that. Returns NULL
 * if the search cannot go on from here. */
static const struct decision *push(struct state *state, struct decision fresh) {
    if (state->depth == MAX_DECISIONS) {
        state->gap = too_long;
        return NULL;
    }
    if (is_replaying(state)) {
        const struct decision *old = &state->memory->stack[state->depth];
        if (old->offered != fresh.offered || old->bound != fresh.bound) {
            state->gap = unrepeatable;
            return NULL;
        }
        fresh = *old;
    }
    state->decisions = rb_grow_array(state->allocate, state->decisions, &state->decision_capacity,
                                     state->depth + 1, sizeof *state->decisions);
    state->decisions[state->depth] = fresh;
    return &state->decisions[state->depth++];
}

static rb_thread_set wake(rb_thread_set asleep, const struct rb_point *point,
                          const struct rb_event *event) {
    for (rb_thread_set rest = asleep; rest; rest &= rest - 1)
        if (rb_dependent(point->threads[__builtin_ctzll(rest)], event))
            asleep &= ~(rest & -rest);
    return asleep;
}

/* The thread that it would be a preemption to leave, as a set. */
static rb_thread_set running(const struct rb_point *point) {
    if (point->current == RB_NONE || point->offered[point->current]->stalls)
        return 0;
    return rb_only(point->offered[point->current]->thread);
}

/* The thread to run, or RB_NONE if the search ends here. */
static uint32_t search(struct state *state, const struct rb_point *point) {
    if (point->thread_count > RB_MAX_SET_THREADS) {
        state->gap = too_many_threads;
        return RB_NONE;
    }
    rb_thread_set offered = 0, giving_way = 0, current = running(point);
    for (uint32_t i = 0; i < point->offered_count; i++)
        offered |= rb_only(point->offered[i]->thread);
    for (uint32_t thread = 0; thread < point->thread_count; thread++) {
        if (point->threads[thread]->state == RB_THREAD_GIVING_WAY)
            giving_way |= rb_only(thread);
        if (point->threads[thread]->state == RB_THREAD_RUNNABLE && !(offered & rb_only(thread)))
            state->gap = starved;
    }

    bool bounded = state->history.bounded;
    /* Had the sleeper run first, the last thread might not have stopped, and so given a free
     * switch. */
    if (bounded && !current)
        state->asleep = wake(state->asleep, point, point->threads[state->last_thread]);
    rb_thread_set awake = offered & ~state->asleep;
    if (!awake)
        return RB_NONE;

    uint32_t first = (uint32_t)__builtin_ctzll(current ? current : awake);
    rb_thread_set wanted = bounded && !current ? offered : rb_only(first);
    if (is_replaying(state))
        state->history.first_new = state->history.step_count;
    const struct decision *decision = push(state, (struct decision){offered, wanted, 0, first, 0});
    if (!decision)
        return RB_NONE;

    struct rb_dpor_step *step = add_step(state, point->threads[decision->taken]);
    state->history.step_count++;
    step->thread_count = point->thread_count;
    step->offered = bounded && current && !state->preemptions_left ? current : offered;
    step->giving_way = giving_way;
    step->asleep = state->asleep;
    step->wanted = decision->wanted;

    state->asleep |= decision->tried & (bounded ? current : offered);
    state->asleep = wake(state->asleep, point, &step->event);
    if (bounded && current && current != rb_only(decision->taken))
        state->preemptions_left--;
    return state->last_thread = decision->taken;
}

static uint32_t choose(void *opaque, const struct rb_point *point) {
    struct state *state = opaque;
    if (state->random_walk)
        return rb_strategy_pos.choose(state->random_walk, point);
    if (!state->adrift) {
        uint32_t thread = search(state, point);
        for (uint32_t i = 0; i < point->offered_count; i++)
            if (point->offered[i]->thread == thread)
                return i;
        cast_off(state, point->threads, point->thread_count);
    }
    return point->current == RB_NONE ? 0 : point->current;
}

static uint32_t decide(void *opaque, enum rb_choice_kind kind, uint32_t bound) {
    (void)kind;
    struct state *state = opaque;
    if (state->random_walk)
        return rb_draw_below(&state->generator, bound);
    if (state->adrift)
        return 0;
    if (bound > MAX_CHOICE_BOUND) {
        state->gap = too_many_values;
        return 0;
    }
    const struct decision *decision = push(state, (struct decision){.bound = bound});
    return decision ? decision->taken : 0;
}

/* Stores the schedule's decisions, with the threads that its races call for. */
static void store(struct memory *memory, struct state *state, bool cut_short) {
    const struct rb_dpor_history *history = &state->history;
    /* What ended the schedule kept every other thread from its next step. */
    if (cut_short && history->step_count) {
        struct rb_dpor_step *last = &history->steps[history->step_count - 1];
        last->wanted = last->offered;
    }
    rb_dpor(history, state->allocate);
    const struct rb_dpor_step *step = history->steps;
    for (uint32_t i = 0; i < state->depth; i++) {
        memory->stack[i] = state->decisions[i];
        if (memory->stack[i].offered) {
            memory->stack[i].wanted = step->wanted & ~step->asleep;
            step++;
        }
    }
    memory->depth = state->depth;
}

/* Changes the deepest decision that has an alternative left. Returns false if none has. */
static bool backtrack(struct memory *memory) {
    for (; memory->depth; memory->depth--) {
        struct decision *top = &memory->stack[memory->depth - 1];
        if (!top->offered) {
            if (++top->taken < top->bound)
                return true;
            continue;
        }
        top->tried |= rb_only(top->taken);
        if (top->wanted & ~top->tried) {
            top->taken = (uint32_t)__builtin_ctzll(top->wanted & ~top->tried);
            return true;
        }
    }
    return false;
}

static bool learn(void *block, void *opaque, const struct rb_outcome *outcome) {
    struct memory *memory = block;
    struct state *state = opaque;
    if (memory->spent)
        return true;
    /* What was searched so far had too few points. */
    if (outcome->new_points) {
        memory->depth = 0;
        return true;
    }
    if (is_replaying(state) && !state->gap)
        state->gap = unrepeatable;
    if (state->gap && state->gap != memory->gap)
        outcome->warn(memory->gap = state->gap);
    bool cut_short = !state->adrift;
    if (cut_short)
        cast_off(state, outcome->threads, outcome->thread_count);
    store(memory, state, cut_short);
    if (backtrack(memory))
        return true;
    memory->spent = true;
    return memory->gap != NULL;
}

const struct rb_strategy rb_strategy_exhaustive = {
    .version = RB_STRATEGY_VERSION,
    .name = "exhaustive",
    .memory_size = sizeof(struct memory),
    .systematic = true,
    .begin = begin,
    .choose = choose,
    .decide = decide,
    .learn = learn,
};
