// expect: assertion data-race
// Two unrelated bugs in one function: a race on a statistic, in the middle of an update that can be
// lost. Swapping the race's accesses moves the update too, and yet it is not the assertion's cause.
#include "../both.h"

#include <assert.h>
#include <stdatomic.h>

static atomic_int balance;
int deposits;

static void deposit(void) {
    int seen = balance; // cause
    deposits++;
    balance = seen + 10; // cause
}

int main(void) {
    run_racing(deposit, deposit);
    assert(balance == 20);
}
