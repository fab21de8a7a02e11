#include "parts.h"

static int count;

void static_count(void) {
    count++;
}
