/* Each test is seeded, and says why its number of schedules is enough. */
#include "scheduler/strategy/strategies.h"
#include "tests/scheduler/strategy/simulator.h"

#include <criterion/criterion.h>

static const struct rb_strategy *const samplers[] = {
    &rb_strategy_auto,        &rb_strategy_random,     &rb_strategy_pct,     &rb_strategy_pos,
    &rb_strategy_surw,        &rb_strategy_reads_from, &rb_strategy_delay,   &rb_strategy_focus,
    &rb_strategy_late_writes, &rb_strategy_ambush,     &rb_strategy_lockstep};
enum { SAMPLERS = sizeof samplers / sizeof *samplers, BLOCK = 250 };

static uint32_t failures(const struct rb_strategy *strategy, const struct toy *toy,
                         uint32_t schedules) {
    struct search search = start_search(strategy, toy, 1);
    uint32_t count = 0;
    while (search.index < schedules)
        count += run_schedule(&search).failed;
    end_search(&search);
    return count;
}

/* The mean, over 20 blocks, of the schedules to the first failure. A miss counts as a block. */
static uint32_t schedules_to_failure(const struct rb_strategy *strategy, const struct toy *toy) {
    uint32_t total = 0;
    for (uint32_t block = 0; block < 20; block++) {
        struct search search = start_search(strategy, toy, 1 + block * BLOCK);
        while (!run_schedule(&search).failed && search.index < BLOCK) {
        }
        total += search.index;
        end_search(&search);
    }
    return total / 20;
}

/* Thread 2 fails if it loads between two stores of thread 1, amid `noise` events of one kind. */
static struct toy window(enum opcode kind, uint32_t noise) {
    struct instruction pad = {kind, 7, 0, noise - 1};
    return (struct toy){{{{CREATE, 1, 0, 0}, {CREATE, 2, 0, 0}},
                         {pad, {STORE, 0, 1, 0}, {STORE, 0, 2, 0}, pad},
                         {pad, {LOAD, 0, 0, 0}, {FAIL_IF, 0, 1, 0}, pad}}};
}

/* As `window`, but thread 2 must then also see the last store. */
static struct toy deep_window(enum opcode kind, uint32_t noise) {
    struct instruction pad = {kind, 7, 0, noise - 1}, load = {LOAD, 0, 0, 0};
    return (struct toy){{{{CREATE, 1, 0, 0}, {CREATE, 2, 0, 0}},
                         {pad, {STORE, 0, 1, 0}, {STORE, 0, 2, 0}, pad},
                         {pad, load, {SKIP_UNLESS, 2, 1, 0}, load, {FAIL_IF, 0, 2, 0}, pad}}};
}

/* The last thread fails if it runs after some writer's first store and before every second one. */
static const struct toy torn_pair = {
    {{{CREATE, 1, 0, 98}, {CREATE, 2, 0, 0}},
     {{STORE, 0, 1, 0}, {STORE, 1, 1, 0}},
     {{LOAD, 0, 0, 0}, {SKIP_UNLESS, 2, 1, 0}, {LOAD, 1, 0, 0}, {FAIL_IF, 0, 0, 0}}}};

Test(strategies, are_found_by_their_names) {
    const char *names[] = {"auto", "random", "pct", "pos", "surw", "reads-from", "exhaustive"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        cr_assert_str_eq(rb_strategy_named(names[i])->name, names[i]);
    cr_assert_null(rb_strategy_named("threads"));
    cr_assert_null(rb_strategy_named(""));
}

Test(strategies, repeat_a_block_exactly) {
    struct toy toy = deep_window(ADD, 4);
    for (size_t i = 0; i < SAMPLERS; i++) {
        struct search first = start_search(samplers[i], &toy, 7);
        struct search second = start_search(samplers[i], &toy, 7);
        while (first.index < BLOCK)
            cr_assert_eq(run_schedule(&first).behaviour, run_schedule(&second).behaviour, "%s",
                         samplers[i]->name);
        end_search(&first);
        end_search(&second);
    }
}

Test(strategies, use_no_more_memory_for_a_longer_schedule) {
    struct toy shorter = window(ADD, 2000), longer = window(ADD, 10000);
    shorter.routines[2][2].value = longer.routines[2][2].value = 9;
    for (size_t i = 0; i < SAMPLERS; i++) {
        size_t most[2] = {0};
        for (int j = 0; j < 2; j++) {
            struct search search = start_search(samplers[i], j ? &longer : &shorter, 1);
            while (search.index < 12) {
                size_t allocated = run_schedule(&search).allocated;
                most[j] = allocated > most[j] ? allocated : most[j];
            }
            end_search(&search);
        }
        cr_assert_leq(most[1], 2 * most[0], "%s", samplers[i]->name);
    }
}

/* The bounds are 1/(n k) and 1/(n k^2), for the quarter of schedules that have depth 2 and the half
 * that have depth 3. They ask for 35 and 5 failures, where the true rates give about 400 and 25. */
Test(pct, meets_its_bound_on_the_probability_of_a_failure) {
    enum { THREADS = 3, SCHEDULES = 20000 };
    struct toy toy = window(PRIVATE_ADD, 9);
    uint32_t steps = 4 * 9 + 11;
    cr_assert_geq(failures(&rb_strategy_pct, &toy, SCHEDULES), SCHEDULES / 4 / (THREADS * steps));
    toy = deep_window(PRIVATE_ADD, 3);
    steps = 4 * 3 + 12;
    cr_assert_geq(failures(&rb_strategy_pct, &toy, SCHEDULES),
                  SCHEDULES / 2 / (THREADS * steps * steps));
}

/* Pearson's statistic for the behaviours of a program that has `orders` of them, against even odds.
 * Its mean is orders - 1, and with 30 or more it exceeds 3 times that less than once in 10^7. */
static double unevenness(const struct rb_strategy *strategy, const struct toy *toy,
                         uint32_t orders) {
    enum { EACH = 200, MAX_ORDERS = 64 };
    uint64_t behaviours[MAX_ORDERS];
    uint32_t counts[MAX_ORDERS] = {0}, distinct = 0;
    struct search search = start_search(strategy, toy, 1);
    run_schedule(&search);
    for (uint32_t i = 0; i < EACH * orders; i++) {
        behaviours[distinct] = run_schedule(&search).behaviour;
        uint32_t order = 0;
        while (behaviours[order] != behaviours[distinct])
            order++;
        counts[order]++;
        distinct += order == distinct;
        if (distinct > orders)
            cr_assert_fail("the program has more than %u behaviours", orders);
    }
    end_search(&search);
    double statistic = 0;
    for (uint32_t i = 0; i < orders; i++)
        statistic += ((double)counts[i] - EACH) * ((double)counts[i] - EACH) / EACH;
    return statistic;
}

Test(surw, samples_the_orders_on_an_object_evenly) {
    const struct toy toy = {{{{CREATE, 1, 0, 0}, {CREATE, 2, 0, 0}},
                             {{PRIVATE_ADD, 0, 0, 20}, {ADD, 0, 0, 4}},
                             {{ADD, 0, 0, 2}}}};
    enum { ORDERS = 56 }; /* 8 choose 3 */
    cr_assert_lt(unevenness(&rb_strategy_surw, &toy, ORDERS), 3 * ORDERS);
    cr_assert_gt(unevenness(&rb_strategy_pos, &toy, ORDERS), 3 * ORDERS);
}

Test(surw, counts_the_touches_of_threads_that_do_not_exist_yet) {
    const struct toy toy = {{{{CREATE, 1, 0, 0}, {CREATE, 2, 0, 0}},
                             {{ADD, 0, 0, 1}},
                             {{PRIVATE_ADD, 0, 0, 9}, {CREATE, 3, 0, 0}, {ADD, 0, 0, 0}},
                             {{ADD, 0, 0, 2}}}};
    enum { ORDERS = 60 }; /* 6! / (2! 1! 3!) */
    cr_assert_lt(unevenness(&rb_strategy_surw, &toy, ORDERS), 3 * ORDERS);
}

/* The load keeps one priority while all 40 other events draw theirs, so it comes last once in 41
 * schedules, where a random walk needs about 2^40. */
Test(pos, delays_an_event_past_many_that_do_not_conflict_with_it) {
    const struct toy toy = {{{{CREATE, 1, 0, 0}, {LOAD, 0, 0, 0}, {FAIL_IF, 0, 1, 0}},
                             {{PRIVATE_ADD, 0, 0, 38}, {STORE, 0, 1, 0}}}};
    cr_assert_gt(failures(&rb_strategy_pos, &toy, 4100), 50);
    cr_assert_eq(failures(&rb_strategy_random, &toy, 4100), 0);
}

Test(reads_from, is_not_slowed_by_a_hundred_identical_threads) {
    cr_assert_leq(schedules_to_failure(&rb_strategy_reads_from, &torn_pair), 20);
}

/* The first schedule builds the profile, and in half of the next eight the reader lurks. So one
 * block in 256 misses, and the limit allows for two. */
Test(ambush, lets_a_reader_in_just_after_a_write_that_races) {
    struct toy toy = window(ADD, 1000);
    toy.routines[1][1].opcode = PLAIN_STORE;
    cr_assert_leq(schedules_to_failure(&rb_strategy_ambush, &toy), 30);
    toy.routines[1][1].opcode = STORE;
    cr_assert_geq(schedules_to_failure(&rb_strategy_ambush, &toy), BLOCK / 2);
}

/* A mean of 20 waits has a standard deviation under a quarter of its value, and each limit is at
 * least twice the mean measured over many more. */
Test(auto, finds_a_window_among_thousands_of_events_or_a_hundred_threads) {
    cr_assert_leq(schedules_to_failure(&rb_strategy_auto, &torn_pair), 20);
    for (enum opcode kind = ADD; kind <= PRIVATE_ADD; kind++) {
        struct toy shallow = window(kind, 1000), deep = deep_window(kind, 1000);
        cr_assert_leq(schedules_to_failure(&rb_strategy_auto, &shallow), 25);
        cr_assert_leq(schedules_to_failure(&rb_strategy_auto, &deep), 50);
    }
}
