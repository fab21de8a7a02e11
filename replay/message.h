/* The protocol's messages as bytes: requests encoded, and replies checked before they are used. */
#ifndef RB_REPLAY_MESSAGE_H
#define RB_REPLAY_MESSAGE_H

#include "replay/plan.h"

enum { RB_MAX_CPUS = 1024 }; /* what a cpu_set_t holds */

/* The defaults of the command line. Output is discarded. */
struct rb_config rb_default_config(void);

/* Each appends one request to `bytes`. */
void rb_encode_config(GByteArray *bytes, const struct rb_config *config);
void rb_encode_guide(GByteArray *bytes, const struct rb_decisions *decisions);
void rb_encode_block(GByteArray *bytes, const struct rb_block_request *request);
/* `flags` are rb_request_flag. `stack_events` (uint32_t) is in any order, and may be NULL. */
void rb_encode_replay(GByteArray *bytes, const struct rb_decisions *decisions, uint32_t flags,
                      const GArray *stack_events);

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
