#include "handover.h"

#include <stdatomic.h>

static atomic_int flag;

void handover_set(void) {
    flag = 1;
}

int handover_is_set(void) {
    return flag;
}
