/* Findings of the running schedule. They are sent as it ends. */
#ifndef RB_REPORT_FINDING_H
#define RB_REPORT_FINDING_H

#include "scheduler/base/channel.h"
#include "scheduler/base/upcalls.h"
#include "scheduler/core/now.h"
#include "scheduler/report/names.h"

struct rb_finding {
    struct rb_finding *next;
    struct rb_finding_reply reply;
    struct rb_party parties[RB_MAX_PARTIES + 1]; /* the last one takes what does not fit */
};

void rb_findings_init(void);
/* A new request: every finding is new again. */
void rb_findings_forget(void);

/* What a race's place gains from its memory. A suppression may name a global, so the same code
 * racing on another is another finding. */
uint64_t rb_hash_object(uintptr_t address);

uint64_t rb_finding_key(enum rb_kind kind, uint64_t place);

/* Counts a finding for this schedule. Returns it to be filled in, or NULL if the command has
 * already heard of this kind at this place. */
struct rb_finding *rb_finding_open(enum rb_kind kind, uint64_t place);

RB_PRINTF(2) void rb_finding_say(struct rb_finding *finding, const char *format, ...);

/* Adds a party, as a culprit or as background; culprits come first. `thread` is NULL if unknown.
 * The running thread's stack is taken now, if `event` is its last. */
RB_PRINTF(6)
struct rb_party *rb_add_party(struct rb_finding *finding, bool culprit,
                              const struct rb_thread *thread, uint32_t event, rb_site site,
                              const char *role, ...);
#define rb_finding_blame(finding, ...) rb_add_party(finding, true, __VA_ARGS__)
#define rb_finding_mention(finding, ...) rb_add_party(finding, false, __VA_ARGS__)

/* Says what lies at `address`, and where `thread` was created. */
void rb_finding_describe(struct rb_finding *finding, uintptr_t address);
void rb_finding_add_origin(struct rb_finding *finding, const struct rb_thread *thread);

/* Ends the schedule with a failure of the calling thread alone, controlled or not. */
__attribute__((noreturn)) RB_PRINTF(4) void rb_fail(enum rb_kind kind, rb_site site,
                                                    const char *role, const char *format, ...);

/* Ends the schedule with no verdict. */
__attribute__((noreturn)) void rb_cut(void);

/* Makes the caller the one that ends the schedule. A second native thread waits, for good
 * unless the first finds that the schedule can go on. */
void rb_claim_ending(void);
void rb_release_ending(void);
bool rb_is_ending(void);

/* What the schedule has found, and has not yet sent. */
struct rb_findings {
    const uint64_t *keys;
    uint32_t count;
    bool failed; /* there is one that is no data race */
    bool any_new;
};
struct rb_findings rb_findings_send(void);

/* How the schedule has ended. */
struct rb_ending {
    uint64_t failure; /* the key of the last finding that is no data race, or 0 */
    enum rb_kind kind;
    bool is_cut;
    bool reached_bound; /* it is cut, or has timed out */
};
struct rb_ending rb_findings_ending(void);

/* Takes back the exit status that has ended it, if one has, for a finding that says more. */
void rb_findings_drop_exit_status(void);

/* For a seed that runs twice, before it inherits. The failure, if there is one, is taken back and
 * *set aside*, where it outlasts the run; or is dropped, though a timeout leaves the schedule cut.
 * What was set aside last can then become the ending of a schedule that has none. */
void rb_findings_set_failure_aside(void);
void rb_findings_drop_failure(void);
void rb_findings_bring_failure_back(void);

/* A child's crash, assertion or exit status may be what its parent expects, as in a death test. So
 * the child only *bequeaths* it, unless another process killed it, and it becomes a finding if the
 * first process then fails. That one's own exit status says no more, and is dropped. */
void rb_findings_bequeath(bool is_own_fault);
void rb_findings_inherit(void);

/* In a child of fork: what the parent has found is the parent's to send. */
void rb_findings_disown(void);

/* Forgets the schedule's findings. Returns the gravest of those that were new, or NULL. */
const struct rb_finding *rb_findings_discard(void);

#endif
