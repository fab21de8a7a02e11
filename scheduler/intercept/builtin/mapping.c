/* The functions for mappings. Under ThreadSanitizer they are its own. */
#include "scheduler/intercept/kernel/rule.h"

RB_ENTRY(mmap, SYS_mmap, a, b, c, d, e, f)
RB_ENTRY(mmap64, SYS_mmap, a, b, c, d, e, f)
RB_ENTRY(mremap, SYS_mremap, a, b, c, d, e)
