#include "parts.h"

static int count;

void plugin_count(void) {
    count++;
}
