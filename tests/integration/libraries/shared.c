#include "parts.h"

static int count;

void shared_count(void) {
    count++;
}
