/* Workers that run blocks of seeds. Whatever their number and speed, and though one be killed, the
 * replies come out as one worker would have sent them: in the order of the seeds, each once. */
#ifndef RB_EXPLORE_WORKERS_H
#define RB_EXPLORE_WORKERS_H

#include "replay/session/session.h"

struct rb_workers;

/* Starts `jobs` workers. The arguments must outlive them; `near` may be NULL. */
struct rb_workers *rb_workers_start(const struct rb_program *program,
                                    const struct rb_config *config, const struct rb_full_plan *near,
                                    unsigned jobs, GError **error);
void rb_workers_free(struct rb_workers *workers);
RB_DEFINE_OWNED(rb_workers, rb_workers_free)

/* Gives them the seeds from `first` to before `end`, in blocks. `flags` are rb_request_flag. */
void rb_workers_assign(struct rb_workers *workers, uint64_t first, uint64_t end, uint32_t block,
                       uint32_t flags);

/* Hands out blocks, then waits a short while for replies. */
void rb_workers_wait(struct rb_workers *workers);

/* A worker that is at its snapshot, or NULL. It is valid until the next wait. */
const struct rb_session *rb_workers_first_ready(const struct rb_workers *workers);

enum rb_workers_state {
    RB_WORKERS_REPLY,
    RB_WORKERS_WAITING,
    RB_WORKERS_FINISHED,
    RB_WORKERS_ERROR
};

/* Takes the next reply, and the symbols of the process that sent it; both are valid until the next
 * call on the workers. The replies of a schedule come out only once they are all in. */
enum rb_workers_state rb_workers_take(struct rb_workers *workers, struct rb_reply *reply,
                                      struct rb_symbols **symbols, GError **error);

/* Adds what the workers have said so far. */
void rb_workers_add_notes(const struct rb_workers *workers, struct rb_notes *notes);

#endif
