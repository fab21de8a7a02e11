/* Workers that run blocks of seeds. Whatever their number and speed, and though one be killed, the
 * replies come out as one worker would have sent them: in the order of the seeds, each once. */
#ifndef RB_EXPLORE_POOL_H
#define RB_EXPLORE_POOL_H

#include "replay/session/session.h"

struct rb_pool;

/* Starts `jobs` workers. The arguments must outlive the pool; `guide` may be NULL. */
struct rb_pool *rb_pool_start(const struct rb_program *program, const struct rb_config *config,
                              const struct rb_decisions *guide, unsigned jobs, GError **error);
void rb_pool_free(struct rb_pool *pool);
RB_DEFINE_OWNED(rb_pool)

/* Gives them the seeds from `first` to before `end`, in blocks. `flags` are rb_request_flag. */
void rb_pool_assign(struct rb_pool *pool, uint64_t first, uint64_t end, uint32_t block,
                    uint32_t flags);

/* Hands out blocks, then waits a short while for replies. */
void rb_pool_wait(struct rb_pool *pool);

/* A worker that is at its snapshot, or NULL. It is valid until the next wait. */
const struct rb_session *rb_pool_ready_worker(const struct rb_pool *pool);

enum rb_pool_state { RB_POOL_REPLY, RB_POOL_WAITING, RB_POOL_FINISHED, RB_POOL_ERROR };

/* Takes the next reply, and the symbols of the process that sent it; both are valid until the next
 * call on the pool. The replies of a schedule come out only once they are all in. */
enum rb_pool_state rb_pool_take(struct rb_pool *pool, struct rb_reply *reply,
                                struct rb_symbols **symbols, GError **error);

/* Inserts into two sorted arrays of texts what the workers have said so far. */
void rb_pool_add_notes(const struct rb_pool *pool, GPtrArray *warnings, GPtrArray *uninstrumented);

#endif
