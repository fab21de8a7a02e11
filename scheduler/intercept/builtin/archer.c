/* Where it is not controlled, a program runs on its own OpenMP library. libomp looks for a tool,
 * and ends with Archer, which takes our hooks for ThreadSanitizer's. A tool that declines stops
 * that. */
#include "scheduler/intercept/intercept.h"

#include <stdlib.h>

static int decline(void) {
    return 0;
}

RB_DEFINE_AS("ompt_start_tool", void *, start_tool, void) {
    static struct {
        int (*initialise)(void), (*finalise)(void);
        uint64_t data;
    } tool = {decline, decline, 0};
    return rb_is_controlled() || getenv("OMP_TOOL_LIBRARIES") ? NULL : &tool;
}
