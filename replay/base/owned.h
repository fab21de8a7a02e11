/* Freeing at the end of a scope, as g_autoptr does, for structures that have no typedef:
 *
 *     RB_OWNED(rb_trace) trace = rb_trace_load(path, error);
 */
#ifndef RB_REPLAY_BASE_OWNED_H
#define RB_REPLAY_BASE_OWNED_H

/* Follows the declaration of `void free_function(struct type *)`, which accepts NULL. */
#define RB_DEFINE_OWNED(type, free_function)                                                       \
    __attribute__((unused)) static inline void type##_cleanup(struct type **owned) {               \
        free_function(*owned);                                                                     \
    }

#define RB_OWNED(type) __attribute__((cleanup(type##_cleanup), unused)) struct type *

#endif
