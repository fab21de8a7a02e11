// Fails under racebench after events in 4,096 functions, each of which its trace has to name.
#include "../../programs/both.h"

#include <assert.h>

#define X4(use, name) use(name##0) use(name##1) use(name##2) use(name##3)
#define X16(use, name) X4(use, name##0) X4(use, name##1) X4(use, name##2) X4(use, name##3)
#define X64(use, name) X16(use, name##0) X16(use, name##1) X16(use, name##2) X16(use, name##3)
#define X256(use, name) X64(use, name##0) X64(use, name##1) X64(use, name##2) X64(use, name##3)
#define X1024(use, name) X256(use, name##0) X256(use, name##1) X256(use, name##2) X256(use, name##3)
#define EACH(use) X1024(use, f0) X1024(use, f1) X1024(use, f2) X1024(use, f3)

static volatile int cells[4];

#define DEFINE(name)                                                                               \
    __attribute__((noinline)) void name(void) {                                                    \
        cells[0]++, cells[1]++, cells[2]++, cells[3]++;                                            \
    }
EACH(DEFINE)

int main(void) {
#define CALL(name) name();
    EACH(CALL)
    run_both(idle, idle);
#ifdef RACEBENCH
    assert(cells[0] == 0);
#endif
    return 0;
}
