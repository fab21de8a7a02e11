/* The protocol's replies, checked before they are used. */
#ifndef RB_REPLAY_SESSION_REPLY_H
#define RB_REPLAY_SESSION_REPLY_H

#include "scheduler/protocol.h"

#include <stdbool.h>

struct rb_reply {
    enum rb_reply_type type;
    uint32_t size;
    const void *body; /* aligned for the structure that the type names */
};

/* Whether a reply of this type can be this large. */
bool rb_reply_header_is_valid(const struct rb_header *header);

/* Whether its counts fit its size, its numbers their ranges, and its text is terminated. The
 * program under test can overwrite the library's memory, so no reply is taken on trust. */
bool rb_reply_is_valid(const struct rb_reply *reply);

#endif
