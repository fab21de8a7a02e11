/* Memory orders, which are the __ATOMIC_ constants. */
#ifndef RB_DETECT_ORDERS_H
#define RB_DETECT_ORDERS_H

#include "scheduler/base/base.h"

/* gcc adds flags, such as for lock elision, above the order. */
enum { RB_ORDER_MASK = 0xff };

RB_INLINE bool rb_acquires(int order) {
    return (order & RB_ORDER_MASK) != __ATOMIC_RELAXED &&
           (order & RB_ORDER_MASK) != __ATOMIC_RELEASE;
}

RB_INLINE bool rb_releases(int order) {
    return (order & RB_ORDER_MASK) >= __ATOMIC_RELEASE;
}

RB_INLINE bool rb_is_seq_cst(int order) {
    return (order & RB_ORDER_MASK) == __ATOMIC_SEQ_CST;
}

#endif
