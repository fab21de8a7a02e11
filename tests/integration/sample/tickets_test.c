#include "tickets.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <racebench/criterion.h>

static void *customer(void *ticket) {
    *(int *)ticket = take_ticket();
    return NULL;
}

Test(tickets, differ_between_threads) {
    rb_explore(200);
    int mine = 0, theirs = 0;
    pthread_t thread;
    pthread_create(&thread, NULL, customer, &theirs);
    customer(&mine);
    pthread_join(thread, NULL);
    cr_assert_neq(mine, theirs, "two customers hold ticket %d", mine);
}
