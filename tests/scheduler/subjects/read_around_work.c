/* One race, in every schedule. The first read of the setting gets an exact record, and the second
 * comes once they are coarse, so only a seed's first run checks that one. */
#include "../../programs/both.h"
#include "coarse.h"

static struct {
    int level;
    volatile int scale;
    long rest[4];
} settings;

static __attribute__((noinline)) void read_setting(void) {
    (void)settings.scale;
}

static void reset(void) {
    go_to_stage(2);
    memset(&settings, 0, sizeof settings);
    go_to_stage(3);
}

static void read_around_work(void) {
    read_setting();
    work();
    go_to_stage(1);
    go_to_stage(4);
    read_setting();
}

int main(void) {
    run_both(reset, read_around_work);
}
