#include "tickets.h"

#include <stdatomic.h>

static atomic_int next;

int take_ticket(void) {
#ifdef FIXED
    return atomic_fetch_add(&next, 1);
#else
    int ticket = atomic_load(&next);
    atomic_store(&next, ticket + 1);
    return ticket;
#endif
}
