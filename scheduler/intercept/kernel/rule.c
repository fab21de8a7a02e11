#include "scheduler/intercept/kernel/rule.h"

#include "scheduler/intercept/children/children.h"
#include "scheduler/intercept/files/files.h"
#include "scheduler/intercept/files/view.h"
#include "scheduler/intercept/process/identity.h"
#include "scheduler/intercept/process/life.h"
#include "scheduler/intercept/process/signal.h"
#include "scheduler/intercept/sockets/sockets.h"
#include "scheduler/intercept/sync/sync.h"
#include "scheduler/intercept/sync/time.h"

static long absent(const struct rb_system_call *call RB_UNUSED) {
    return -ENOSYS;
}

static long absent_if_private(const struct rb_system_call *call) {
    return rb_config.is_private ? -ENOSYS : rb_pass_on(call);
}

#define NUMBER(name, ...) [SYS_##name] = {.effect = __VA_ARGS__},
#define FUNCTION NUMBER

const struct rb_call_rule rb_call_rules[RB_SYSTEM_CALLS] = {
#include "scheduler/intercept/kernel/calls.def"
};
