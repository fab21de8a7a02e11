/* ThreadSanitizer's reports become findings. */
#include "scheduler/decide/block_memory.h"
#include "scheduler/detect/detector.h"
#include "scheduler/detect/tsan/interface.h"
#include "scheduler/report/finding.h"
#include "scheduler/report/stack.h"

#include <stdio.h>

/* Room for the runtime's frames, which are dropped. */
enum { RAW_FRAMES = RB_MAX_FRAMES + 8, NO_THREAD = -1 };

struct report {
    void *handle;
    const char *type;
    int stacks, accesses, locations, threads;
};

struct stack {
    uint32_t count;
    rb_site frames[RB_MAX_FRAMES];
};

struct access {
    int thread, size, writes, atomic;
    uintptr_t address;
    struct stack stack;
};

/* A thread, by ThreadSanitizer's number for it. */
struct actor {
    int id, parent;
    const struct rb_thread *thread; /* NULL under '--scheduler threads' */
    struct rb_name name;
    struct stack creation;
};

static struct stack stack_of(const uintptr_t raw[RAW_FRAMES]) {
    struct stack stack = {0};
    for (size_t i = 0; i < RAW_FRAMES && raw[i] && stack.count < RB_MAX_FRAMES; i++) {
        rb_site site = rb_site_at(raw[i] - 1);
        if (!rb_is_own_code(site))
            stack.frames[stack.count++] = site;
    }
    return stack;
}

/* The innermost frame in instrumented code, or 0. */
static rb_site site_of(const struct stack *stack) {
    for (uint32_t i = 0; i < stack->count; i++)
        if (!rb_is_prebuilt(stack->frames[i]))
            return stack->frames[i];
    return 0;
}

static uint64_t place_of(const struct stack *stack) {
    uint64_t context = 0;
    for (uint32_t i = 0; rb_config.races_by_context && i < stack->count; i++)
        context = rb_hash(context, rb_portable_site(stack->frames[i]));
    return rb_hash_place(site_of(stack), (uint32_t)context);
}

/* Main's kernel id is the one that it had before the schedule's fork. */
static const struct rb_thread *carried_by(int id, uint64_t kernel_id) {
    for (uint32_t i = rb_threads.count; i > 0; i--)
        if (id == 0 ? i == 1 : (uint64_t)rb_threads.all[i - 1]->carrier.kernel_id == kernel_id)
            return rb_threads.all[i - 1];
    return NULL;
}

static struct actor actor_of(const struct report *report, int id) {
    struct actor actor = {.id = id, .parent = NO_THREAD};
    const char *name = NULL;
    uint64_t kernel_id = UINT64_MAX;
    for (int i = 0; i < report->threads; i++) {
        uintptr_t raw[RAW_FRAMES] = {0};
        int listed, running, parent;
        uint64_t its_kernel_id;
        const char *its_name;
        __tsan_get_report_thread(report->handle, (size_t)i, &listed, &its_kernel_id, &running,
                                 &its_name, &parent, raw, RAW_FRAMES);
        if (listed == id) {
            actor.parent = id == 0 ? NO_THREAD : parent;
            actor.creation = stack_of(raw);
            kernel_id = its_kernel_id;
            name = its_name;
        }
    }
    actor.thread = carried_by(id, kernel_id);
    if (actor.thread || id == NO_THREAD)
        actor.name = rb_thread_name(actor.thread);
    else if (name && *name)
        snprintf(actor.name.text, sizeof actor.name.text, "%s", name);
    else
        snprintf(actor.name.text, sizeof actor.name.text, id ? "thread %d" : "main", id);
    return actor;
}

/* The party's thread and stack are as ThreadSanitizer has them. */
static void fill(struct rb_party *party, const struct actor *actor, const struct stack *stack) {
    party->thread = actor->thread ? rb_number(actor->thread) : (uint32_t)RB_MAX(actor->id, 0);
    memcpy(party->thread_name, actor->name.text, sizeof party->thread_name);
    party->frame_count = stack->count;
    memcpy(party->frames, stack->frames, sizeof party->frames);
}

static void add_location(struct rb_finding *finding, const struct report *report,
                         uintptr_t address) {
    rb_finding_describe(finding, address);
    if (report->locations == 0)
        return;
    uintptr_t raw[RAW_FRAMES] = {0}, global, start;
    const char *type;
    size_t size;
    int thread, fd, suppressable;
    __tsan_get_report_loc(report->handle, 0, &type, &global, &start, &size, &thread, &fd,
                          &suppressable, raw, RAW_FRAMES);
    struct actor owner = actor_of(report, thread);
    struct stack stack = stack_of(raw);
    char *text = finding->reply.object;
    if (strcmp(type, "heap") == 0) {
        const char *name = rb_buffer_name(address);
        snprintf(text, sizeof finding->reply.object, "byte %td of %s%sa heap block of %zu bytes",
                 (ptrdiff_t)(address - start), name ? name : "", name ? ", " : "", size);
        fill(rb_finding_mention(finding, NULL, 0, 0, "allocated the block"), &owner, &stack);
    } else if (strcmp(type, "fd") == 0) {
        snprintf(text, sizeof finding->reply.object, "file descriptor %d", fd);
        fill(rb_finding_mention(finding, NULL, 0, 0, "opened it"), &owner, &stack);
    } else if (strcmp(type, "global") != 0 && !*text) {
        snprintf(text, sizeof finding->reply.object, "the stack or thread-local storage of %s",
                 owner.name.text);
    }
}

static void add_origin(struct rb_finding *finding, const struct report *report,
                       const struct actor *actor) {
    if (actor->thread) {
        rb_finding_add_origin(finding, actor->thread);
    } else if (actor->parent != NO_THREAD) {
        struct actor parent = actor_of(report, actor->parent);
        fill(rb_finding_mention(finding, NULL, 0, 0, "created %s", actor->name.text), &parent,
             &actor->creation);
    }
}

static struct access access_of(const struct report *report, size_t index) {
    struct access access;
    uintptr_t raw[RAW_FRAMES] = {0};
    __tsan_get_report_mop(report->handle, index, &access.thread, &access.address, &access.size,
                          &access.writes, &access.atomic, raw, RAW_FRAMES);
    access.stack = stack_of(raw);
    return access;
}

static unsigned flags_of(const struct access *access) {
    return (access->writes ? RB_WRITES : 0) | (access->atomic ? RB_ATOMIC : 0);
}

/* The library orders its own locks and copies with atomics that not even Archer tells of. */
static bool is_of_openmp_library(const struct access *access) {
    const struct rb_module *module =
        access->stack.count ? rb_module_of(access->stack.frames[0]) : NULL;
    return module && module->is_openmp_library;
}

static void report_accesses(const struct report *report, enum rb_kind kind) {
    struct access now = access_of(report, 0), old = access_of(report, 1);
    if (kind == RB_DATA_RACE && (is_of_openmp_library(&now) || is_of_openmp_library(&old)))
        return;
    rb_note_racy(site_of(&now.stack));
    rb_note_racy(site_of(&old.stack));
    struct rb_finding *finding = rb_finding_open(kind, place_of(&now.stack) + place_of(&old.stack) +
                                                           rb_hash_object(now.address));
    if (!finding)
        return;

    struct actor self = actor_of(report, now.thread), other = actor_of(report, old.thread);
    const char *verb = rb_access_verb(flags_of(&now));
    const char *earlier = rb_past_verb(kind == RB_DATA_RACE ? flags_of(&old) : RB_FREES);
    uint32_t event =
        other.thread ? rb_event_of_access(other.thread, old.address, site_of(&old.stack)) : 0;
    rb_finding_say(finding,
                   "ThreadSanitizer: %s %s memory that %s %s, with nothing to order the two",
                   self.name.text, verb, other.name.text, earlier);
    fill(rb_finding_blame(finding, NULL, rb_now.events, 0, "%s %d byte%s", verb, now.size,
                          now.size == 1 ? "" : "s"),
         &self, &now.stack);
    fill(rb_finding_blame(finding, NULL, event, 0, "%s it earlier", earlier), &other, &old.stack);
    add_location(finding, report, now.address);
    add_origin(finding, report, &self);
    add_origin(finding, report, &other);
}

/* Lock order, misused mutexes and signal handlers: stacks, with no word of whose they are. */
static void report_stacks(const struct report *report, enum rb_kind kind) {
    struct stack stacks[RB_MAX_PARTIES];
    size_t count = RB_MIN((size_t)report->stacks, RB_COUNT(stacks));
    uint64_t place = rb_hash_text(report->type);
    for (size_t i = 0; i < count; i++) {
        uintptr_t raw[RAW_FRAMES] = {0};
        __tsan_get_report_stack(report->handle, i, raw, RAW_FRAMES);
        stacks[i] = stack_of(raw);
        place += place_of(&stacks[i]);
    }
    struct rb_finding *finding = rb_finding_open(kind, place);
    if (!finding)
        return;
    rb_finding_say(finding, "ThreadSanitizer: %s%s", report->type,
                   kind == RB_DEADLOCK ? ", so threads could wait for each other" : "");
    struct actor unknown = actor_of(report, NO_THREAD);
    const char *role = kind == RB_DEADLOCK ? "takes one lock while it holds another" : "is here";
    for (size_t i = 0; i < count; i++)
        fill(rb_finding_blame(finding, NULL, 0, 0, "%s", role), &unknown, &stacks[i]);
}

static enum rb_kind kind_of(const struct report *report) {
    if (report->accesses == 2)
        return strstr(report->type, "use-after-free") ? RB_USE_AFTER_FREE : RB_DATA_RACE;
    return strcmp(report->type, "lock-order-inversion") == 0 ? RB_DEADLOCK : RB_MISUSE;
}

/* __tsan::OnReport, which unlike __tsan_on_report comes before the report is printed, and returns
 * whether to leave it at that. One thread at a time is here. */
RB_EXPORT bool on_report(void *handle,
                         bool suppressed) __asm__("_ZN6__tsan8OnReportEPKNS_10ReportDescEb");
bool on_report(void *handle, bool suppressed) {
    if (suppressed || !rb_in_schedule_process())
        return suppressed;
    struct rb_thread *self = rb_hide();
    struct report report = {.handle = handle};
    uintptr_t sleep[RAW_FRAMES];
    int unused;
    __tsan_get_report_data(handle, &report.type, &unused, &report.stacks, &report.accesses,
                           &report.locations, &unused, &report.threads, &unused, sleep, RAW_FRAMES);
    enum rb_kind kind = kind_of(&report);

    /* Among real threads, another may be ending the schedule. */
    rb_claim_ending();
    (report.accesses == 2 ? report_accesses : report_stacks)(&report, kind);
    if (kind != RB_DATA_RACE)
        rb_schedule_end();
    rb_release_ending();
    rb_show(self);
    return true;
}

/* It ends the process over some faults, such as an alignment that aligned_alloc does not allow. */
static void on_death(void) {
    if (rb_in_schedule_process())
        rb_fail(RB_CRASH, rb_interrupted_site(RB_CALLER_ADDRESS), "is stopped",
                "ThreadSanitizer stopped the program; the output says why");
}

static __attribute__((constructor)) void watch_for_death(void) {
    __sanitizer_set_death_callback(on_death);
}
