#include "replay/study/witness.h"

#include "replay/session/session.h"
#include "replay/trace/finding_reply.h"

#include <string.h>

/* A block sends the plan of only its first failure of each sort, so there are many small ones. */
enum { BLOCKS = 16, SEEDS = 24, MOST_EVENTS = 20000000 };

struct search {
    const struct rb_trace *trace;
    GPtrArray *plans;
    guint wanted;
    bool any_passed;
};

static bool is_alike(const struct rb_finding *wanted, const struct rb_finding_reply *reply,
                     struct rb_symbols *symbols) {
    if (reply->kind != wanted->kind)
        return false;
    struct rb_finding *finding = rb_finding_decode(reply, symbols);
    g_autofree char *own = rb_finding_identity(finding), *other = rb_finding_identity(wanted);
    rb_finding_free(finding);
    return reply->key == wanted->key || strcmp(own, other) == 0;
}

static void search_blocks(struct search *search, bool is_near) {
    struct rb_config config = rb_trace_config(search->trace);
    config.output = RB_OUTPUT_DISCARD;
    RB_OWNED(rb_session) session = rb_session_open(search->trace->program, &config, NULL);
    if (session == NULL)
        return;
    if (is_near)
        rb_encode_near_plan(rb_session_requests(session), search->trace->plan);
    for (uint64_t i = 0; i < BLOCKS; i++)
        rb_encode_block(rb_session_requests(session),
                        &(struct rb_block_request){.first_seed = (i + 1) << 32, .count = SEEDS});
    bool has_shown = false;
    uint64_t events = 0;
    struct rb_reply reply;
    for (unsigned done = 0; done < BLOCKS && search->plans->len < search->wanted &&
                            events < MOST_EVENTS && rb_session_receive(session, &reply, NULL);) {
        const struct rb_finding_reply *finding = reply.body;
        if (reply.type == RB_REPLY_FINDING && finding->kind == RB_TIMEOUT)
            return;
        if (reply.type == RB_REPLY_FINDING)
            has_shown |= is_alike(search->trace->finding, finding, rb_session_symbols(session));
        if (reply.type == RB_REPLY_PLAN && has_shown)
            g_ptr_array_add(search->plans, rb_plan_decode(reply.body));
        if (reply.type == RB_REPLY_SCHEDULE) {
            events += ((const struct rb_schedule_reply *)reply.body)->events;
            search->any_passed |=
                ((const struct rb_schedule_reply *)reply.body)->finding_count == 0;
            has_shown = false;
        }
        done += reply.type == RB_REPLY_DONE;
    }
}

GPtrArray *rb_find_witnesses(const struct rb_trace *trace, unsigned wanted, bool *any_passed) {
    struct search search = {trace, g_ptr_array_new_with_free_func((GDestroyNotify)rb_plan_free),
                            .wanted = wanted};
    search_blocks(&search, false);
    if (search.plans->len < wanted)
        search_blocks(&search, true);
    *any_passed = search.any_passed;
    return search.plans;
}
