/* What the detector needs of the rest of the library, for the tests that link it alone. */
#include "scheduler/base/channel.h"
#include "scheduler/core/clock.h"
#include "scheduler/core/now.h"

#include <criterion/criterion.h>
#include <stdlib.h>

struct rb_now rb_now;
struct rb_clock rb_clock;
struct rb_threads rb_threads;
_Thread_local struct rb_calls rb_calls;

void rb_refuse(const char *format, ...) {
    cr_assert_fail("%s", format);
    abort();
}
