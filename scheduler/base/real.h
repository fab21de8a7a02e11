/* The C library's functions, past our own interceptors. */
#ifndef RB_BASE_REAL_H
#define RB_BASE_REAL_H

#include "scheduler/base/base.h"

struct rb_real {
    const char *name;
    void *function;
};

void *rb_real_resolve(struct rb_real *real);
/* Resolves every RB_REAL now, so that no schedule has to. */
void rb_real_resolve_all(void);

/* The definition that ours hides. RB_REAL_AS is for a function whose symbol is not its name. */
#define RB_REAL(function) RB_REAL_AS(#function, function)
#define RB_REAL_AS(symbol, ours)                                                                   \
    ({                                                                                             \
        static struct rb_real real_ __attribute__((section("rb_real"), used)) = {symbol, NULL};    \
        (__typeof__(&(ours)))(real_.function ? real_.function : rb_real_resolve(&real_));          \
    })

#endif
