#include "replay/study/witness.h"

#include "replay/session/session.h"
#include "replay/trace/finding_reply.h"

#include <string.h>

/* A block sends the plan of only its first failure of each sort, so there are many small ones. */
enum { BLOCKS = 16, SEEDS = 24, MOST_EVENTS = 20000000 };

/* One search. */
struct way {
    const char *strategy;
    bool is_near;
    uint32_t blocks, seeds; /* in each */
};

struct search {
    const struct rb_trace *trace;
    GPtrArray *plans;
    guint wanted;
    GArray *orders; /* or NULL */
    uint32_t schedules;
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

static void search_blocks(struct search *search, const struct way *way) {
    struct rb_config config = rb_trace_config(search->trace);
    config.output = RB_OUTPUT_DISCARD;
    g_strlcpy(config.strategy, way->strategy, sizeof config.strategy);
    RB_OWNED(rb_session) session = rb_session_open(search->trace->program, &config, NULL);
    if (session == NULL)
        return;
    if (way->is_near)
        rb_encode_near_plan(rb_session_requests(session), search->trace->plan);
    if (search->orders != NULL)
        rb_encode_orders(rb_session_requests(session), search->orders);
    uint32_t flags = rb_plan_stale_loads(search->trace->plan) > 0 ? RB_STALE_LOADS : 0;
    for (uint64_t i = 0; i < way->blocks; i++)
        rb_encode_block(rb_session_requests(session),
                        &(struct rb_block_request){(i + 1) << 32, way->seeds, flags});
    bool has_shown = false;
    uint64_t events = 0;
    struct rb_reply reply;
    for (unsigned done = 0; done < way->blocks && search->plans->len < search->wanted &&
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
            search->schedules++;
            has_shown = false;
        }
        done += reply.type == RB_REPLY_DONE;
    }
}

static GPtrArray *find_plans(struct search *search, const struct way *ways, size_t count) {
    search->plans = g_ptr_array_new_with_free_func((GDestroyNotify)rb_plan_free);
    for (size_t i = 0; i < count && search->plans->len < search->wanted; i++)
        search_blocks(search, &ways[i]);
    return search->plans;
}

GPtrArray *rb_find_witnesses(const struct rb_trace *trace, unsigned wanted, bool *any_passed) {
    static const struct way ways[] = {{"auto", false, BLOCKS, SEEDS},
                                      {"auto", true, BLOCKS, SEEDS}};
    struct search search = {trace, .wanted = wanted};
    GPtrArray *plans = find_plans(&search, ways, G_N_ELEMENTS(ways));
    *any_passed = search.any_passed;
    return plans;
}

/* What a partial mend leaves is rarer than the failure itself, so this searches for longer. */
struct rb_full_plan *rb_find_counterexample(const struct rb_trace *trace, GArray *orders,
                                            uint32_t *schedules) {
    static const struct way ways[] = {
        {"auto", false, 16, 250}, {"auto", true, 4, 250}, {"exhaustive", false, 1, 5000}};
    struct search search = {trace, .wanted = 1, .orders = orders};
    g_autoptr(GPtrArray) plans = find_plans(&search, ways, G_N_ELEMENTS(ways));
    *schedules += search.schedules;
    return plans->len > 0 ? g_ptr_array_steal_index(plans, 0) : NULL;
}
