#include "replay/base/deadline.h"

#include <glib.h>

static int64_t hurry_us = INT64_MAX, end_us = INT64_MAX;
static _Atomic int64_t wound_up_us = INT64_MAX;

void rb_hurry_at(int64_t time_us) {
    hurry_us = time_us;
}

void rb_run_out_of_time_at(int64_t time_us) {
    end_us = time_us;
}

void rb_wind_up_by(int64_t time_us) {
    wound_up_us = time_us;
}

bool rb_must_hurry(void) {
    return wound_up_us != INT64_MAX || g_get_monotonic_time() >= MIN(hurry_us, end_us);
}

int64_t rb_time_left_us(void) {
    return MAX(MIN(end_us, wound_up_us) - g_get_monotonic_time(), 0);
}
