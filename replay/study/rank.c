/* Many swaps avert a failure by accident, as when they hand a job to another worker. So the kind of
 * pair counts first, and then how rarely passing schedules have it. */
#include "replay/study/rank.h"

enum { MAX_PAIRS = 4 };

/* Each outweighs all that follow it. */
enum merit {
    RACES = 256,     /* nothing orders the two */
    IS_USERS = 128,  /* neither lies in a prebuilt library, or in racebench */
    CLEAN = 64,      /* see rb_suspect */
    PAYLOAD = 32,    /* it is data that threads hand over, not the queue that hands it over */
    READS = 16,      /* two writes may only be two uses of one scratch buffer */
    KERNELS = 8,     /* two opaque calls, whose buffers have names */
    NOT_LOCKING = 4, /* what a critical section does says more than entering it */
    HAS_LINES = 2,   /* an optimiser leaves some accesses without a place of their own */
    DIRECT = 1       /* no other write lies between the two */
};

struct ranking {
    const struct rb_action_log *log;
    uint32_t wanted; /* the merits that count */
};

static void *both_sites(uint64_t a, uint64_t b) {
    return GSIZE_TO_POINTER(MIN(a, b) << 32 | MAX(a, b));
}

static GHashTable *racing_sites(const GPtrArray *findings) {
    GHashTable *races = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < findings->len; i++) {
        const struct rb_finding *finding = findings->pdata[i];
        struct rb_finding_party **parties = (void *)finding->parties->pdata;
        if (finding->kind == RB_DATA_RACE && finding->parties->len >= 2)
            g_hash_table_add(races, both_sites(parties[0]->site, parties[1]->site));
    }
    return races;
}

static void *sites_of(const struct rb_action_log *log, struct rb_action_pair pair) {
    return both_sites(rb_action_at(log, pair.first)->site, rb_action_at(log, pair.then)->site);
}

bool rb_pair_races(const struct rb_action_log *log, const GPtrArray *findings,
                   struct rb_action_pair pair) {
    g_autoptr(GHashTable) races = racing_sites(findings);
    return g_hash_table_contains(races, sites_of(log, pair));
}

static bool is_plain(const struct rb_action *action) {
    return action->op <= RB_OP_FREE || action->op == RB_OP_OPAQUE;
}

static bool overwrites(const struct rb_action *action) {
    return action->writes && (action->op == RB_OP_WRITE || action->op == RB_OP_OPAQUE);
}

static bool has_line(const struct rb_action *action) {
    const struct rb_frame *frame = rb_stack_location(action->stack);
    return frame != NULL && frame->column != 0;
}

static bool is_users(const struct rb_action *action) {
    const struct rb_frame *frame = rb_stack_location(action->stack);
    return frame != NULL && frame->user;
}

static uint32_t merits(const struct ranking *ranking, const struct rb_suspect *suspect) {
    const struct rb_action *a = rb_action_at(ranking->log, suspect->pair.first);
    const struct rb_action *b = rb_action_at(ranking->log, suspect->pair.then);
    return ranking->wanted &
           (RACES * suspect->races | IS_USERS * (is_users(a) && is_users(b)) |
            CLEAN * suspect->clean |
            PAYLOAD * (is_plain(a) && is_plain(b) && a->held == 0 && b->held == 0) |
            READS * !(overwrites(a) && overwrites(b)) |
            KERNELS * (a->op == RB_OP_OPAQUE && b->op == RB_OP_OPAQUE) |
            NOT_LOCKING * !(rb_action_takes_lock(a) && rb_action_takes_lock(b)) |
            HAS_LINES * (has_line(a) && has_line(b)) | DIRECT * (suspect->pair.between == 0));
}

static int likeliest_first(const void *left, const void *right, void *ranking) {
    const struct rb_suspect *a = left, *b = right;
    int by_merit = (int)merits(ranking, b) - (int)merits(ranking, a);
    return by_merit != 0 ? by_merit : (a->distance > b->distance) - (a->distance < b->distance);
}

void rb_sort_suspects(const struct rb_action_log *log, const GPtrArray *findings,
                      GArray *suspects) {
    g_autoptr(GHashTable) races = racing_sites(findings);
    for (size_t i = 0; i < suspects->len; i++) {
        struct rb_suspect *suspect = &g_array_index(suspects, struct rb_suspect, i);
        suspect->races = g_hash_table_contains(races, sites_of(log, suspect->pair));
    }
    g_array_sort_with_data(suspects, likeliest_first, &(struct ranking){log, RACES | KERNELS});
}

static int best_first(const void *left, const void *right, void *ranking) {
    const struct rb_suspect *a = left, *b = right;
    int by_merit = (int)merits(ranking, b) - (int)merits(ranking, a);
    return by_merit != 0 ? by_merit : (a->rarity < b->rarity) - (a->rarity > b->rarity);
}

/* Whether `pair.first` comes before that preemption of its thread, and `pair.then` during it. */
static bool exploits(const struct rb_action_log *log, struct rb_action_pair pair,
                     uint32_t preempted) {
    uint32_t thread = rb_thread_at(log, preempted);
    if (rb_thread_at(log, pair.first) != thread || pair.first > preempted || pair.then < preempted)
        return false;
    for (uint32_t i = preempted + 1; i < pair.then; i++)
        if (rb_thread_at(log, i) == thread)
            return false;
    return true;
}

static bool is_interrupted(const struct rb_action_log *log, uint32_t from, uint32_t to) {
    for (uint32_t i = from; i < to; i++)
        if (rb_action_at(log, i)->preempted && rb_thread_at(log, i) == rb_thread_at(log, from))
            return true;
    return false;
}

/* Whether the two pairs put actions of one thread into a preemption of the other. */
static bool enclose(const struct rb_action_log *log, struct rb_action_pair a,
                    struct rb_action_pair b) {
    return rb_thread_at(log, a.first) == rb_thread_at(log, b.then) &&
           rb_thread_at(log, a.then) == rb_thread_at(log, b.first) &&
           (is_interrupted(log, a.first, b.then) || is_interrupted(log, b.first, a.then));
}

static const struct rb_action_pair *pair_at(const GArray *suspects, size_t index) {
    return &g_array_index(suspects, struct rb_suspect, index).pair;
}

/* Swapping a pair also swaps those inside it, so one of those that does as well is the reason. */
static void tighten(const struct ranking *ranking, uint32_t lead, const GArray *averting,
                    struct rb_action_pair *pair) {
    const struct rb_action_log *log = ranking->log;
    for (size_t i = 0; i < averting->len; i++) {
        const struct rb_suspect *inner = &g_array_index(averting, struct rb_suspect, i);
        if (merits(ranking, inner) == (lead & ranking->wanted) &&
            inner->pair.first >= pair->first && inner->pair.then <= pair->then &&
            rb_thread_at(log, inner->pair.first) == rb_thread_at(log, pair->first) &&
            rb_thread_at(log, inner->pair.then) == rb_thread_at(log, pair->then))
            *pair = inner->pair;
    }
}

/* The partner of a race is another race. */
static void add_partner(const struct ranking *ranking, uint32_t lead, const GArray *averting,
                        GArray *pairs) {
    for (size_t i = 0; i < averting->len; i++) {
        const struct rb_suspect *suspect = &g_array_index(averting, struct rb_suspect, i);
        if ((merits(ranking, suspect) & RACES) == (lead & RACES) &&
            enclose(ranking->log, g_array_index(pairs, struct rb_action_pair, 0), suspect->pair)) {
            g_array_append_val(pairs, suspect->pair);
            return;
        }
    }
}

/* A preemption that the failure needs, and that no chosen pair accounts for, gets its best. */
static void account_for(const struct rb_action_log *log, uint32_t preempted, const GArray *averting,
                        GArray *pairs) {
    for (size_t i = 0; i < pairs->len; i++)
        if (exploits(log, g_array_index(pairs, struct rb_action_pair, i), preempted))
            return;
    for (size_t i = 0; i < averting->len; i++)
        if (exploits(log, *pair_at(averting, i), preempted)) {
            g_array_append_vals(pairs, pair_at(averting, i), 1);
            return;
        }
}

static int earlier_first(const void *left, const void *right) {
    const struct rb_action_pair *a = left, *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

bool rb_is_synchronisation(const struct rb_action_log *log, const struct rb_suspect *suspect) {
    return merits(&(struct ranking){log, RACES | PAYLOAD}, suspect) == 0;
}

void rb_sort_averting(const struct rb_action_log *log, GArray *averting) {
    g_array_sort_with_data(averting, best_first, &(struct ranking){log, UINT32_MAX});
}

void rb_choose_pairs(const struct rb_action_log *log, GArray *averting, GArray *pairs) {
    if (averting->len == 0)
        return;
    struct ranking ranking = {log, UINT32_MAX};
    rb_sort_averting(log, averting);
    g_array_append_vals(pairs, pair_at(averting, 0), 1);
    enum rb_op op = rb_action_at(log, pair_at(averting, 0)->then)->op;
    bool atomic = op == RB_OP_LOAD || op == RB_OP_STORE || op == RB_OP_UPDATE;
    uint32_t lead = merits(&ranking, (const void *)averting->data);

    /* The write that ends a stale thread's window has often overwritten another. */
    ranking.wanted &= ~(uint32_t)DIRECT;
    g_array_sort_with_data(averting, best_first, &ranking);
    tighten(&ranking, lead, averting, (void *)pairs->data);
    add_partner(&ranking, lead, averting, pairs);

    /* Among atomics, the best pair may only be where an earlier slip comes to light. */
    for (uint32_t i = 0; i < log->actions->len && pairs->len < MAX_PAIRS; i++)
        if (atomic && rb_action_at(log, i)->preempted)
            account_for(log, i, averting, pairs);
    g_array_sort(pairs, earlier_first);
}
