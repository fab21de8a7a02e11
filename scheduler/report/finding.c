#include "scheduler/report/finding.h"

#include "scheduler/base/lifetime.h"
#include "scheduler/base/system.h"
#include "scheduler/report/observe.h"
#include "scheduler/report/stack.h"

/* Races past the first limit still make points, and a finding of any other kind always fits. Only
 * the command knows which races are suppressed, so while any may be, none is left out. */
enum { MAX_RACES = 256, MAX_RACES_WITH_RULES = 8192, MAX_KNOWN = 2 * MAX_RACES_WITH_RULES };

/* The keys that have been sent since the request began. */
static struct known {
    size_t count;
    uint64_t keys[2 * MAX_KNOWN];
} * known;

static struct current {
    uint64_t *keys;
    uint32_t count;
    bool failed;
    struct rb_finding *first_new;
    struct rb_finding *last_new;
} current;

/* The thread-local storage of the thread that ends the schedule. */
static const void *_Atomic ender;

void rb_claim_ending(void) {
    for (const void *other = NULL;
         !atomic_compare_exchange_strong(&ender, &other, &rb_calls) && other != &rb_calls;
         other = NULL)
        rb_syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 100000});
}

void rb_release_ending(void) {
    ender = NULL;
}

bool rb_is_ending(void) {
    return ender != NULL;
}

void rb_findings_init(void) {
    known = rb_reserve_shared(sizeof *known);
    rb_variables_init();
}

void rb_findings_forget(void) {
    if (known->count)
        memset(known, 0, sizeof *known);
}

uint64_t rb_hash_object(uintptr_t address) {
    uint64_t stable = rb_stable_address(address);
    bool is_global = address < RB_FIRST_LIBRARY_SITE || stable != address;
    return rb_config.races_by_context && is_global ? rb_mix(rb_variable_holding(address)) : 0;
}

struct rb_finding *rb_finding_open(enum rb_kind kind, uint64_t place) {
    uint64_t key = rb_hash(rb_mix(place), kind) | 1;
    for (uint32_t i = current.count; i > 0; i--)
        if (current.keys[i - 1] == key)
            return NULL;
    if (kind == RB_DATA_RACE && current.count == MAX_RACES_WITH_RULES)
        rb_refuse("a schedule has more than the limit of %d distinct data races, suppressed ones "
                  "included; mend some, or use --ignore data-race",
                  MAX_RACES_WITH_RULES);
    if (kind == RB_DATA_RACE && current.count >= MAX_RACES && !rb_config.races_by_context) {
        rb_warn("a schedule has more than %d distinct data races; only those are listed",
                MAX_RACES);
        return NULL;
    }
    if (kind != RB_DATA_RACE)
        rb_claim_ending();
    current.keys = rb_arena_grow(current.keys, current.count, sizeof key);
    current.keys[current.count++] = key;
    current.failed |= kind != RB_DATA_RACE;
    rb_observe_finding(key);
    if (*rb_key_slot(known->keys, RB_COUNT(known->keys), key))
        return NULL;

    /* Most of the parties stay untouched, and so cost nothing. */
    struct rb_finding *finding = rb_arena_borrow(2UL << (63 - __builtin_clzl(sizeof *finding)));
    finding->reply = (struct rb_finding_reply){.key = key, .kind = kind};
    finding->next = NULL;
    *(current.last_new ? &current.last_new->next : &current.first_new) = finding;
    return current.last_new = finding;
}

void rb_finding_say(struct rb_finding *finding, const char *format, ...) {
    RB_FORMAT_INTO(finding->reply.message, format);
}

struct rb_party *rb_add_party(struct rb_finding *finding, bool culprit,
                              const struct rb_thread *thread, uint32_t event, rb_site site,
                              const char *role, ...) {
    struct rb_party *party = &finding->parties[finding->reply.party_count];
    finding->reply.party_count += finding->reply.party_count < RB_MAX_PARTIES;
    *party = (struct rb_party){thread ? rb_number(thread) : 0, event, .culprit = culprit};
    memcpy(party->thread_name, rb_thread_name(thread).text, sizeof party->thread_name);
    bool is_here = thread == rb_now.thread && event == rb_now.events;
    party->frame_count = rb_stack_of(event, site, is_here, party->frames);
    RB_FORMAT_INTO(party->role, role);
    return party;
}

void rb_finding_describe(struct rb_finding *finding, uintptr_t address) {
    finding->reply.address = address;
    const char *name = rb_buffer_name(address);
    if (rb_describe_heap(finding, address, name))
        return;
    const struct rb_thread *owner = rb_thread_owning(address);
    if (name)
        snprintf(finding->reply.object, sizeof finding->reply.object, "%s", name);
    else if (owner)
        snprintf(finding->reply.object, sizeof finding->reply.object,
                 "the stack or thread-local storage of %s", rb_thread_name(owner).text);
}

void rb_finding_add_origin(struct rb_finding *finding, const struct rb_thread *thread) {
    if (thread && thread->next.parent != RB_NONE)
        rb_finding_mention(finding, rb_threads.all[thread->next.parent], thread->life.create_event,
                           thread->life.create_site, "created %s", rb_thread_name(thread).text);
}

void rb_fail(enum rb_kind kind, rb_site site, const char *role, const char *format, ...) {
    struct rb_finding *finding = rb_finding_open(kind, rb_hash_place(site, rb_calls.context));
    if (finding) {
        RB_FORMAT_INTO(finding->reply.message, format);
        rb_finding_blame(finding, rb_now.thread, rb_now.events, site, "%s", role);
        rb_finding_add_origin(finding, rb_now.thread);
    }
    rb_schedule_end();
}

struct rb_findings rb_findings_send(void) {
    for (const struct rb_finding *finding = current.first_new; finding; finding = finding->next) {
        rb_reply_with(RB_REPLY_FINDING, &finding->reply, sizeof finding->reply, finding->parties,
                      finding->reply.party_count * sizeof *finding->parties);
        if (known->count < MAX_KNOWN) {
            *rb_key_slot(known->keys, RB_COUNT(known->keys), finding->reply.key) =
                finding->reply.key;
            known->count++;
        }
    }
    return (struct rb_findings){current.keys, current.count, current.failed, current.first_new};
}

const struct rb_finding *rb_findings_discard(void) {
    const struct rb_finding *first = current.failed ? current.last_new : current.first_new;
    current = (struct current){0};
    return first;
}
