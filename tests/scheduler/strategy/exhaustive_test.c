#include "scheduler/strategy/strategies.h"
#include "tests/scheduler/strategy/simulator.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

/* ---- Brute force: every answer at every decision, within the bound on preemptions ---- */

enum { MAX_DEPTH = 128 };

struct path {
    uint32_t length;
    struct {
        uint32_t taken, count;
    } forks[MAX_DEPTH];
};

struct walk {
    struct path path;
    uint32_t depth, preemptions_left;
};

static void *begin_walk(const void *path, const struct rb_schedule *schedule) {
    struct walk *walk = schedule->allocate(sizeof *walk);
    walk->path = *(const struct path *)path;
    walk->preemptions_left = schedule->preemptions;
    return walk;
}

static uint32_t take_fork(void *state, enum rb_choice_kind kind, uint32_t count) {
    (void)kind;
    struct walk *walk = state;
    if (walk->depth >= walk->path.length)
        walk->path.forks[walk->depth].taken = 0;
    walk->path.forks[walk->depth].count = count;
    return walk->path.forks[walk->depth++].taken;
}

static uint32_t take_thread(void *state, const struct rb_point *point) {
    struct walk *walk = state;
    if (point->current != RB_NONE && !walk->preemptions_left)
        return point->current;
    uint32_t index = take_fork(walk, RB_CHOICE_RANDOM, point->offered_count);
    walk->preemptions_left -= point->current != RB_NONE && index != point->current;
    return index;
}

static bool next_path(void *memory, void *state, const struct rb_outcome *outcome) {
    (void)outcome;
    struct path *path = memory;
    struct walk *walk = state;
    *path = walk->path;
    for (path->length = walk->depth; path->length; path->length--)
        if (++path->forks[path->length - 1].taken < path->forks[path->length - 1].count)
            return true;
    return false;
}

static const struct rb_strategy brute_force = {.name = "brute force",
                                               .memory_size = sizeof(struct path),
                                               .begin = begin_walk,
                                               .choose = take_thread,
                                               .decide = take_fork,
                                               .learn = next_path};

/* ---- Random programs ---- */

enum { DATA_CELLS = 3, FIRST_LOCK = 4, SEMAPHORE = 6 };

static struct instruction random_access(uint64_t *generator) {
    static const enum opcode opcodes[] = {LOAD, LOAD, STORE, STORE, ADD, PRIVATE_ADD};
    enum opcode opcode = opcodes[rb_draw_below(generator, sizeof opcodes / sizeof *opcodes)];
    uint32_t cell = rb_draw_below(generator, DATA_CELLS);
    return (struct instruction){opcode, cell, 1 + rb_draw_below(generator, 2), 0};
}

/* Writes a statement of at most five instructions, and returns its end. */
static struct instruction *random_statement(struct instruction *code, uint64_t *generator) {
    uint32_t lock = FIRST_LOCK + rb_draw_below(generator, 2), bit = rb_draw_below(generator, 2);
    struct instruction access = random_access(generator), other = random_access(generator);
    const struct instruction statements[][6] = {
        {access},
        {access},
        {access, other},
        {access, {SKIP_UNLESS, 1, bit, 0}, other},
        {access, {SKIP_UNLESS, 1, bit, 0}, other},
        {{LOAD, access.target, 0, 0}, {FAIL_IF, 0, 1 + bit, 0}},
        {{LOCK, lock, 0, 0}, access, {UNLOCK, lock, 0, 0}},
        {{LOCK, lock, 0, 0}, access, {UNLOCK, lock, 0, 0}},
        {{LOCK_SHARED, lock, 0, 0}, access, {UNLOCK, lock, 0, 0}},
        {{LOCK, lock, 0, 0},
         {LOCK, lock ^ 1, 0, 0},
         {UNLOCK, lock, 0, 0},
         {UNLOCK, lock ^ 1, 0, 0}},
        {{TRY_LOCK, lock, 0, 0}, {SKIP_UNLESS, 1, 1, 0}, {UNLOCK, lock, 0, 0}},
        {{POST, SEMAPHORE, 0, 0}},
        {{POST, SEMAPHORE, 0, 0}},
        {{bit ? TAKE : TIMED_TAKE, SEMAPHORE, 0, 0}},
        {{DRAW, 0, 2, 0}, {SKIP_UNLESS, 1, 1, 0}, access},
        {{SUM, 0, 0, 0}},
    };
    const struct instruction *statement =
        statements[rb_draw_below(generator, sizeof statements / sizeof *statements)];
    while (statement->opcode != END)
        *code++ = *statement++;
    return code;
}

static struct toy random_toy(uint64_t seed, uint32_t children, uint32_t most_statements) {
    uint64_t generator = rb_mix(seed);
    struct toy toy = {0};
    struct instruction *ends[MAX_ROUTINES] = {toy.routines[0]};
    for (uint32_t child = 1; child <= children; child++) {
        uint32_t parent = rb_draw_below(&generator, 4) ? 0 : child - 1;
        *ends[parent]++ = (struct instruction){CREATE, child, 0, 0};
        ends[child] = toy.routines[child];
        for (uint32_t count = 1 + rb_draw_below(&generator, most_statements); count; count--)
            ends[child] = random_statement(ends[child], &generator);
    }
    if (rb_draw_below(&generator, 3) == 0)
        *ends[0]++ = (struct instruction){JOIN, 1, 0, 0};
    ends[0] = random_statement(ends[0], &generator);
    if (rb_draw_below(&generator, 4) == 0)
        ends[0]->opcode = EXIT;
    return toy;
}

/* ---- Comparing the two ---- */

enum { MAX_SCHEDULES = 20000 };

struct behaviours {
    bool complete;
    uint32_t schedules, count, most_preemptions;
    uint64_t hashes[MAX_SCHEDULES]; /* ascending, and distinct */
};

static int compare_hashes(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void explore(const struct rb_strategy *strategy, const struct toy *toy, uint32_t preemptions,
                    struct behaviours *found) {
    struct search search = start_search(strategy, toy, 1);
    search.preemptions = preemptions;
    found->schedules = found->count = found->most_preemptions = 0;
    while (!search.complete && found->schedules < MAX_SCHEDULES) {
        struct result result = run_schedule(&search);
        found->hashes[found->schedules++] = result.behaviour;
        if (result.preemptions > found->most_preemptions)
            found->most_preemptions = result.preemptions;
    }
    found->complete = search.complete;
    end_search(&search);
    qsort(found->hashes, found->schedules, sizeof *found->hashes, compare_hashes);
    for (uint32_t i = 0; i < found->schedules; i++)
        if (!found->count || found->hashes[i] != found->hashes[found->count - 1])
            found->hashes[found->count++] = found->hashes[i];
}

/* Returns how many of the programs were small enough for brute force. */
static uint32_t compare_with_brute_force(uint32_t programs, uint32_t children, uint32_t statements,
                                         uint32_t preemptions) {
    static struct behaviours expected, actual;
    uint32_t compared = 0;
    for (uint32_t seed = 0; seed < programs; seed++) {
        struct toy toy = random_toy(seed, children, statements);
        explore(&brute_force, &toy, preemptions, &expected);
        if (!expected.complete)
            continue;
        compared++;
        explore(&rb_strategy_exhaustive, &toy, preemptions, &actual);
        cr_assert(actual.complete && actual.schedules <= expected.schedules, "seed %u", seed);
        cr_assert_leq(actual.most_preemptions, preemptions, "seed %u", seed);
        cr_assert(actual.count == expected.count &&
                      !memcmp(actual.hashes, expected.hashes, actual.count * sizeof(uint64_t)),
                  "seed %u, %u preemptions: %u behaviours, not %u", seed, preemptions, actual.count,
                  expected.count);
    }
    return compared;
}

Test(exhaustive, sees_every_behaviour_that_brute_force_sees) {
    cr_assert_geq(compare_with_brute_force(150, 1, 3, RB_NONE), 100);
    cr_assert_geq(compare_with_brute_force(60, 2, 1, RB_NONE), 20);
}

Test(exhaustive, sees_exactly_the_behaviours_within_a_bound_on_preemptions) {
    for (uint32_t preemptions = 0; preemptions <= 2; preemptions++)
        cr_assert_geq(compare_with_brute_force(100, 2 + (preemptions < 2), 2, preemptions), 80);
}

static uint32_t schedules_of(const struct toy *toy) {
    static struct behaviours found;
    explore(&rb_strategy_exhaustive, toy, RB_NONE, &found);
    cr_assert(found.complete);
    return found.schedules;
}

static const struct toy three_adders = {{{{CREATE, 1, 0, 2}}, {{ADD, 0, 0, 0}}}};

Test(exhaustive, runs_each_order_of_conflicting_events_once) {
    cr_assert_eq(schedules_of(&three_adders), 3 * 2 * 1);
    const struct toy three_lockers = {{{{CREATE, 1, 0, 2}}, {{LOCK, 0, 0, 0}, {UNLOCK, 0, 0, 0}}}};
    cr_assert_eq(schedules_of(&three_lockers), 3 * 2 * 1);
}

Test(exhaustive, needs_one_schedule_for_threads_that_share_nothing) {
    const struct toy toy = {{{{CREATE, 1, 0, 9}}, {{PRIVATE_ADD, 0, 0, 5000}}}};
    cr_assert_eq(schedules_of(&toy), 1);
}

Test(exhaustive, starts_again_when_there_are_new_points) {
    struct search search = start_search(&rb_strategy_exhaustive, &three_adders, 1);
    while (!search.complete) {
        search.new_points = search.index == 5;
        run_schedule(&search);
    }
    cr_assert_eq(search.index, 6 + 6);
    end_search(&search);
}

Test(exhaustive, is_never_complete_past_its_limits_and_says_why) {
    static const struct {
        struct toy toy;
        const char *reason;
    } cases[] = {
        {{{{{PRIVATE_ADD, 0, 0, 70000}}}}, "65536 points"},
        {{{{{CREATE, 1, 0, 63}}}}, "64 threads"},
        {{{{{DRAW, 0, 257, 0}}}}, "256 values"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct search search = start_search(&rb_strategy_exhaustive, &cases[i].toy, 1);
        for (int schedule = 0; schedule < 4; schedule++) {
            run_schedule(&search);
            cr_assert_not(search.complete);
        }
        cr_assert(search.warning && strstr(search.warning, cases[i].reason));
        end_search(&search);
    }
}

Test(exhaustive, is_never_complete_if_the_program_does_not_repeat_itself) {
    struct toy toy = three_adders;
    struct search search = start_search(&rb_strategy_exhaustive, &toy, 1);
    run_schedule(&search);
    toy.routines[0][0].repeats = 0;
    for (int schedule = 0; schedule < 20; schedule++) {
        run_schedule(&search);
        cr_assert_not(search.complete);
    }
    cr_assert(search.warning && strstr(search.warning, "another schedule"));
    end_search(&search);
}
