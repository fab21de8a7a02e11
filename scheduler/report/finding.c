/* Which findings a schedule has, how it has ended, and what the command has heard of them. */
#include "scheduler/report/finding.h"

#include "scheduler/base/lifetime.h"
#include "scheduler/base/system.h"
#include "scheduler/core/family.h"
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

/* Shared: those of the running schedule. Its failure is the last, until it inherits one more. */
static uint64_t *keys;

static RB_TRAVELS struct tally {
    uint32_t count;
    enum rb_kind ending; /* RB_DATA_RACE if no finding has ended it */
    bool any_new;
    bool has_bequest;
    bool is_cut;
} tally;

/* Those of this process that are new, and not yet sent. */
static struct unsent {
    struct rb_finding *first;
    struct rb_finding *last;
} unsent;

/* Both are shared. A finding that the command has heard of has only its key and its kind. */
static struct rb_finding *bequest; /* how the last child to fail did */
static struct set_aside {
    bool has_failure, has_bequest;
    struct rb_finding failure, bequest;
} * set_aside;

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
    keys = rb_reserve_shared((MAX_RACES_WITH_RULES + 3) * sizeof *keys);
    bequest = rb_reserve_shared(sizeof *bequest);
    set_aside = rb_reserve_shared(sizeof *set_aside);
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

static bool is_known(uint64_t key) {
    return *rb_key_slot(known->keys, RB_COUNT(known->keys), key) != 0;
}

uint64_t rb_finding_key(enum rb_kind kind, uint64_t place) {
    return rb_hash(rb_mix(place + rb_executable_site), kind) | 1;
}

static struct rb_finding *add_unsent(struct rb_finding *finding) {
    finding->next = NULL;
    *(unsent.last ? &unsent.last->next : &unsent.first) = finding;
    return unsent.last = finding;
}

struct rb_finding *rb_finding_open(enum rb_kind kind, uint64_t place) {
    uint64_t key = rb_finding_key(kind, place);
    for (uint32_t i = tally.count; i > 0; i--)
        if (keys[i - 1] == key)
            return NULL;
    if (kind == RB_DATA_RACE && tally.count == MAX_RACES_WITH_RULES)
        rb_refuse("a schedule has more than the limit of %d distinct data races, suppressed ones "
                  "included; mend some, or use --ignore data-race",
                  MAX_RACES_WITH_RULES);
    if (kind == RB_DATA_RACE && tally.count >= MAX_RACES && !rb_config.races_by_context) {
        rb_warn("a schedule has more than %d distinct data races; only those are listed",
                MAX_RACES);
        return NULL;
    }
    if (kind != RB_DATA_RACE)
        rb_claim_ending();
    keys[tally.count++] = key;
    tally.ending = kind == RB_DATA_RACE ? tally.ending : kind;
    rb_observe_finding(key);
    if (is_known(key))
        return NULL;

    /* Most of the parties stay untouched, and so cost nothing. */
    struct rb_finding *finding = rb_arena_borrow(2UL << (63 - __builtin_clzl(sizeof *finding)));
    finding->reply = (struct rb_finding_reply){.key = key, .kind = kind};
    return add_unsent(finding);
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

void rb_cut(void) {
    rb_claim_ending();
    tally.is_cut = rb_family.ends = true;
    rb_schedule_end();
}

static void publish(struct rb_finding *finding) {
    finding->reply.address = rb_public_address(finding->reply.address);
    for (struct rb_party *party = finding->parties;
         party < finding->parties + finding->reply.party_count; party++) {
        party->address = rb_public_address(party->address);
        rb_publish_frames(party->frames, party->frame_count);
    }
}

static void send_finding(const struct rb_finding *finding) {
    rb_reply_with(RB_REPLY_FINDING, &finding->reply, sizeof finding->reply, finding->parties,
                  finding->reply.party_count * sizeof *finding->parties);
    tally.any_new = true;
    if (known->count < MAX_KNOWN) {
        *rb_key_slot(known->keys, RB_COUNT(known->keys), finding->reply.key) = finding->reply.key;
        known->count++;
    }
}

struct rb_findings rb_findings_send(void) {
    for (struct rb_finding *finding = unsent.first; finding; finding = finding->next) {
        publish(finding);
        send_finding(finding);
    }
    unsent = (struct unsent){0};
    return (struct rb_findings){keys, tally.count, tally.ending != RB_DATA_RACE, tally.any_new};
}

struct rb_ending rb_findings_ending(void) {
    bool has_failed = tally.ending != RB_DATA_RACE;
    return (struct rb_ending){has_failed ? keys[tally.count - 1] : 0, tally.ending, tally.is_cut,
                              tally.is_cut || tally.ending == RB_TIMEOUT};
}

/* Takes back the finding that has ended the process. Returns it if it was new. */
static struct rb_finding *withdraw_ending(void) {
    uint64_t key = keys[--tally.count];
    tally.ending = RB_DATA_RACE;
    struct rb_finding **link = &unsent.first;
    while (*link && (*link)->reply.key != key)
        link = &(*link)->next;
    struct rb_finding *finding = *link;
    *link = NULL;
    for (unsent.last = unsent.first; unsent.last && unsent.last->next;)
        unsent.last = unsent.last->next;
    return finding;
}

void rb_findings_drop_exit_status(void) {
    if (tally.ending == RB_EXIT_STATUS)
        withdraw_ending();
}

static void move_ending_to(struct rb_finding *place) {
    place->reply = (struct rb_finding_reply){.key = keys[tally.count - 1], .kind = tally.ending};
    struct rb_finding *finding = withdraw_ending();
    if (finding) {
        publish(finding);
        *place = *finding;
    }
}

void rb_findings_set_failure_aside(void) {
    set_aside->has_failure = tally.ending != RB_DATA_RACE;
    set_aside->has_bequest = tally.has_bequest;
    if (set_aside->has_failure)
        move_ending_to(&set_aside->failure);
    if (set_aside->has_bequest)
        set_aside->bequest = *bequest;
}

void rb_findings_drop_failure(void) {
    if (tally.ending == RB_DATA_RACE)
        return;
    tally.is_cut |= tally.ending == RB_TIMEOUT;
    withdraw_ending();
    /* A child may have sent it, and the next schedule that has it must still send its plan. */
    rb_findings_forget();
}

void rb_findings_bring_failure_back(void) {
    tally.has_bequest = set_aside->has_bequest;
    if (set_aside->has_bequest)
        *bequest = set_aside->bequest;
    if (!set_aside->has_failure)
        return;
    tally.ending = set_aside->failure.reply.kind;
    keys[tally.count++] = set_aside->failure.reply.key;
    if (*set_aside->failure.reply.message)
        add_unsent(&set_aside->failure);
}

static bool is_death(enum rb_kind kind) {
    return kind == RB_CRASH || kind == RB_ASSERTION || kind == RB_EXIT_STATUS;
}

void rb_findings_bequeath(bool is_own_fault) {
    if (!is_death(tally.ending))
        return;
    /* An exit status only passes on the failure of a child of its own. */
    bool replaces = is_own_fault && !(tally.has_bequest && tally.ending == RB_EXIT_STATUS &&
                                      bequest->reply.kind != RB_EXIT_STATUS);
    tally.has_bequest |= replaces;
    if (replaces)
        move_ending_to(bequest);
    else
        withdraw_ending();
}

void rb_findings_inherit(void) {
    if (!tally.has_bequest || !is_death(tally.ending))
        return;
    rb_findings_drop_exit_status();
    tally.ending = bequest->reply.kind;
    if (tally.count && keys[tally.count - 1] == bequest->reply.key)
        return;
    keys[tally.count++] = bequest->reply.key;
    size_t length = strlen(bequest->reply.message);
    snprintf(bequest->reply.message + length, sizeof bequest->reply.message - length,
             " (in a child process, whose parent then failed)");
    if (length > 0 && !is_known(bequest->reply.key))
        send_finding(bequest);
}

void rb_findings_disown(void) {
    unsent = (struct unsent){0};
}

const struct rb_finding *rb_findings_discard(void) {
    const struct rb_finding *gravest = tally.ending != RB_DATA_RACE ? unsent.last : unsent.first;
    tally = (struct tally){0};
    rb_findings_disown();
    return gravest;
}
