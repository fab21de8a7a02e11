/* usage: two_runs FAULT
 * Races once its records are coarse, so that its seed runs again, and could then go another way. */
#include "../../programs/both.h"
#include "coarse.h"

#include <assert.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int hits, total;

static int is_first_run(void) {
    return open("mark", O_WRONLY | O_CREAT | O_EXCL, 0600) >= 0;
}

static void count_hit(void) {
    hits += 1;
}

static void add_to_total(void) {
    total += 1;
}

static void clear_total(void) {
    total = 0;
}

static void meant_race(void) {
    AnnotateBenignRace(__FILE__, __LINE__, &hits, "");
    run_both(count_hit, count_hit);
}

static void race_in_first_run(void) {
    meant_race();
    if (is_first_run())
        run_both(add_to_total, add_to_total);
}

static volatile long slots[2];
static int slot;

static void fill_slot(void) {
    slots[slot] = 1;
}

static void fill_first_slot(void) {
    slots[0] = 2;
}

/* Both runs have the same events at the same sites. */
static void race_on_first_runs_slot(void) {
    slot = !is_first_run();
    run_both(fill_slot, fill_first_slot);
}

static void failure_in_first_run(void) {
    meant_race();
    assert(!is_first_run());
}

static void failure_in_second_run(void) {
    meant_race();
    assert(is_first_run());
}

static void fail_with_child(int in_first_run) {
    meant_race();
    if (fork() == 0) {
        assert(is_first_run() != in_first_run);
        _exit(0);
    }
    int status = 0;
    wait(&status);
    assert(status == 0);
}

static void two_failures_in_first_run(void) {
    fail_with_child(1);
}

static void two_failures_in_later_runs(void) {
    fail_with_child(0);
}

/* Stands for a second run that is too slow to come to the race in time. */
static void race_or_work_on(void) {
    if (is_first_run())
        run_both(add_to_total, add_to_total);
    else
        for (;;)
            work();
}

static atomic_uint history;

static void take_turns(unsigned who) {
    for (int i = 0; i < 4; i++)
        history = 3 * history + who;
}

static void play_first(void) {
    take_turns(1);
}

static void play_second(void) {
    take_turns(2);
}

/* Whether it races depends on the order of a child's threads. */
static void race_after_child(void) {
    if (fork() == 0) {
        run_both(play_first, play_second);
        _exit(history % 7 == 3);
    }
    int status = 0;
    wait(&status);
    if (status != 0)
        run_both(add_to_total, clear_total);
}

int main(int argc, char **argv) {
    static const struct fault faults[] = {
        FAULT(race_in_first_run),         FAULT(failure_in_first_run),
        FAULT(failure_in_second_run),     FAULT(race_or_work_on),
        FAULT(race_after_child),          FAULT(race_on_first_runs_slot),
        FAULT(two_failures_in_first_run), FAULT(two_failures_in_later_runs)};
    have_fault(faults, argc > 1 ? argv[1] : NULL);
}
