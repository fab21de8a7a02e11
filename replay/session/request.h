/* The protocol's requests as bytes. */
#ifndef RB_REPLAY_SESSION_REQUEST_H
#define RB_REPLAY_SESSION_REQUEST_H

#include "replay/session/folder.h"
#include "replay/trace/plan.h"

/* Each appends one request to `bytes`. */
void rb_encode_config(GByteArray *bytes, const struct rb_config *config);
void rb_encode_near_plan(GByteArray *bytes, const struct rb_full_plan *plan);
void rb_encode_block(GByteArray *bytes, const struct rb_block_request *request);
/* Sorts `orders` (struct rb_atomic_order). A program that speaks version 1 would refuse it. */
void rb_encode_orders(GByteArray *bytes, GArray *orders);
/* `flags` are rb_request_flag. `stack_events` (uint32_t) is in any order, and may be NULL. */
void rb_encode_replay(GByteArray *bytes, const struct rb_full_plan *plan, uint32_t flags,
                      const GArray *stack_events);

/* Writes the file from which a program under a debugger reads its configuration and its one
 * `request`. It runs that in its own process, with its own output. Returns the file's path in
 * `scratch`, where the program's folder is made too. */
const char *rb_write_requests(struct rb_scratch *scratch, const struct rb_program *program,
                              struct rb_config config, const GByteArray *request, GError **error);

#endif
