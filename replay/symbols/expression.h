/* Reads from a line of C or C++ what an access is to, such as "chunk->stored.layout".
 *
 * Debug data gives each access a column. Both compilers put it on a token that belongs to the
 * access alone: the member, the assignment, the star, or the call. So the line needs no parsing,
 * and only the operand next to that token is read. Where that is in doubt, there is no name. */
#ifndef RB_REPLAY_SYMBOLS_EXPRESSION_H
#define RB_REPLAY_SYMBOLS_EXPRESSION_H

#include "replay/symbols/frame.h"

enum rb_use_kind {
    RB_USE_READ,
    RB_USE_WRITE, /* a free is one */
    RB_USE_LOCK,  /* takes or releases it */
    RB_USE_OTHER  /* any other call on a synchronisation object or a descriptor */
};

struct rb_use {
    enum rb_use_kind kind;
    uint64_t size;  /* in bytes, or 0 if unknown */
    bool is_within; /* it is made within a call on the line, and not by the line itself */
};

/* `column` counts bytes from 1. Both results are interned, or NULL. */
const char *rb_expression_at(const char *line, uint32_t column, struct rb_use use);
const char *rb_expression_of(const GPtrArray *stack, struct rb_use use);

/* The frame that takes a lock, which is outside any wrappers such as MutexLock; or NULL. */
const struct rb_frame *rb_locking_frame(const GPtrArray *stack);

#endif
