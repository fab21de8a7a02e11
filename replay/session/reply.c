#include "replay/session/reply.h"

#include <glib.h>
#include <string.h>

enum { MAX_TEXT = 64 * 1024, MAX_KEYS = 1024 * 1024 };

/* The size of each reply's structure, and the most that may follow it. */
static const struct {
    size_t body;
    size_t tail;
} reply_sizes[] = {
    [RB_REPLY_HELLO] = {sizeof(struct rb_hello), MAX_TEXT}, /* another version's may be longer */
    [RB_REPLY_MODULE] = {sizeof(struct rb_module_reply) + 1, RB_PATH_SIZE},
    [RB_REPLY_READY] = {0, 0},
    [RB_REPLY_FINDING] = {sizeof(struct rb_finding_reply),
                          RB_MAX_PARTIES * sizeof(struct rb_party)},
    [RB_REPLY_PLAN] = {sizeof(struct rb_plan), RB_MAX_RUNS * sizeof(struct rb_run) +
                                                   RB_MAX_CHOICES * sizeof(struct rb_choice)},
    [RB_REPLY_OUTPUT] = {0, RB_MAX_OUTPUT},
    [RB_REPLY_PAIR] = {sizeof(struct rb_pair_reply), 0},
    [RB_REPLY_SCHEDULE] = {sizeof(struct rb_schedule_reply), MAX_KEYS * sizeof(uint64_t)},
    [RB_REPLY_DONE] = {sizeof(struct rb_done_reply), 0},
    [RB_REPLY_EVENT] = {sizeof(struct rb_event_reply), 0},
    [RB_REPLY_STACK] = {sizeof(struct rb_stack_reply), 0},
    [RB_REPLY_NAME] = {sizeof(struct rb_name_reply), 0},
    [RB_REPLY_DIVERGED] = {sizeof(struct rb_diverged_reply), 0},
    [RB_REPLY_WARNING] = {1, MAX_TEXT},
    [RB_REPLY_REFUSAL] = {1, MAX_TEXT},
    [RB_REPLY_ASSUMPTION] = {1, MAX_TEXT},
    [RB_REPLY_SURPRISES] = {sizeof(struct rb_surprises_reply), 0},
    [RB_REPLY_STALE_LOAD] = {sizeof(struct rb_stale_reply), 0},
    [RB_REPLY_ORDER] = {sizeof(struct rb_atomic_order), 0},
};

bool rb_reply_header_is_valid(const struct rb_header *header) {
    return header->type >= RB_REPLY_HELLO && header->type < G_N_ELEMENTS(reply_sizes) &&
           header->size >= reply_sizes[header->type].body &&
           header->size - reply_sizes[header->type].body <= reply_sizes[header->type].tail;
}

#define IS_TERMINATED(array) (memchr(array, '\0', sizeof(array)) != NULL)

static bool finding_is_valid(const struct rb_finding_reply *finding, size_t tail) {
    const struct rb_party *parties = (const struct rb_party *)(finding + 1);
    if (finding->kind >= RB_KIND_COUNT || tail != finding->party_count * sizeof *parties ||
        !IS_TERMINATED(finding->object) || !IS_TERMINATED(finding->message))
        return false;
    for (uint32_t i = 0; i < finding->party_count; i++)
        if (parties[i].frame_count > RB_MAX_FRAMES || !IS_TERMINATED(parties[i].thread_name) ||
            !IS_TERMINATED(parties[i].role))
            return false;
    return true;
}

static bool plan_is_valid(const struct rb_plan *plan, size_t tail) {
    const struct rb_run *runs = (const struct rb_run *)(plan + 1);
    if (tail != plan->run_count * sizeof *runs + plan->choice_count * sizeof(struct rb_choice))
        return false;
    const struct rb_choice *choices = (const struct rb_choice *)(runs + plan->run_count);
    for (uint32_t i = 0; i < plan->run_count; i++)
        if (runs[i].thread >= RB_MAX_THREADS)
            return false;
    for (uint32_t i = 0; i < plan->choice_count; i++)
        if (choices[i].thread >= RB_MAX_THREADS || choices[i].kind >= RB_CHOICE_COUNT)
            return false;
    return true;
}

static bool stale_load_is_valid(const struct rb_stale_reply *stale) {
    return IS_TERMINATED(stale->load.thread_name) && IS_TERMINATED(stale->read.thread_name) &&
           IS_TERMINATED(stale->missed.thread_name);
}

bool rb_reply_is_valid(const struct rb_reply *reply) {
    size_t tail = reply->size - reply_sizes[reply->type].body;
    const void *body = reply->body;
    switch (reply->type) {
    case RB_REPLY_MODULE:
    case RB_REPLY_WARNING:
    case RB_REPLY_REFUSAL:
    case RB_REPLY_ASSUMPTION:
        return ((const char *)body)[reply->size - 1] == '\0';
    case RB_REPLY_FINDING:
        return finding_is_valid(body, tail);
    case RB_REPLY_PLAN:
        return plan_is_valid(body, tail);
    case RB_REPLY_SCHEDULE:
        return tail == ((const struct rb_schedule_reply *)body)->finding_count * sizeof(uint64_t);
    case RB_REPLY_EVENT:
        return ((const struct rb_event_reply *)body)->op < RB_OP_COUNT &&
               ((const struct rb_event_reply *)body)->thread < RB_MAX_THREADS;
    case RB_REPLY_STACK:
        return ((const struct rb_stack_reply *)body)->frame_count <= RB_MAX_FRAMES;
    case RB_REPLY_NAME:
        return IS_TERMINATED(((const struct rb_name_reply *)body)->name);
    case RB_REPLY_DIVERGED:
        return IS_TERMINATED(((const struct rb_diverged_reply *)body)->reason);
    case RB_REPLY_STALE_LOAD:
        return stale_load_is_valid(body);
    case RB_REPLY_ORDER:
        return ((const struct rb_atomic_order *)body)->order < __ATOMIC_SEQ_CST;
    default:
        return true;
    }
}
