#include "scheduler/strategy/access_log.h"

enum {
    /* Nearly all that a block learns shows in its first schedules. Later ones are sampled, since a
     * log costs about as much as the rest of a small schedule. */
    EARLY_LOGS = 48,
    SURVEY_PERIOD = 8,
    /* These bound the memory, and keep a sweep over a large array from using all of it. */
    MAX_TOUCHES = 1 << 16,
    MAX_TOUCHES_A_PLACE = 1 << 13,
    FIRST_SLOT_COUNT = 64
};

struct rb_access_log *rb_access_log_begin(const struct rb_profile *profile,
                                          const struct rb_schedule *schedule) {
    if (schedule->index >= EARLY_LOGS && schedule->index % SURVEY_PERIOD && !profile->logs_due)
        return NULL;
    struct rb_access_log *log = schedule->allocate(sizeof *log);
    log->generator = rb_mix(~schedule->seed);
    log->allocate = schedule->allocate;
    log->slot_count = FIRST_SLOT_COUNT;
    log->slots = schedule->allocate(FIRST_SLOT_COUNT * sizeof *log->slots);
    return log;
}

static uint32_t *touch_slot(const struct rb_access_log *log, uint64_t object, uint32_t key,
                            uint32_t thread) {
    for (uint32_t i = rb_hash32(rb_mix(object) + key + ((uint64_t)thread << 20));; i++) {
        uint32_t *slot = &log->slots[i & (log->slot_count - 1)];
        if (!*slot)
            return slot;
        const struct rb_logged_touch *touch = &log->touches[*slot - 1];
        if (touch->object == object && touch->key == key && touch->thread == thread)
            return slot;
    }
}

static void make_room(struct rb_access_log *log) {
    log->touches = rb_grow_array(log->allocate, log->touches, &log->touch_capacity,
                                 log->touch_count + 1, sizeof *log->touches);
    if (2 * log->touch_count < log->slot_count)
        return;
    log->slot_count *= 4;
    log->slots = log->allocate(log->slot_count * sizeof *log->slots);
    for (uint32_t i = 0; i < log->touch_count; i++) {
        const struct rb_logged_touch *touch = &log->touches[i];
        *touch_slot(log, touch->object, touch->key, touch->thread) = i + 1;
    }
}

/* The core makes a plain access a point because it has raced, and opaque calls are few. */
static bool is_contested_by_nature(uint8_t op) {
    return op == RB_OP_READ || op == RB_OP_WRITE || op == RB_OP_FREE || op == RB_OP_OPAQUE;
}

static void note_object(struct rb_access_log *log, const struct rb_event *event, uint64_t object,
                        bool writes, uint32_t step) {
    uint32_t key = rb_place_key(event);
    uint32_t *crowding = &log->crowding[key % (sizeof log->crowding / sizeof *crowding)];
    if (*crowding == MAX_TOUCHES_A_PLACE)
        return;
    uint32_t index = *touch_slot(log, object, key, event->thread);
    if (index) {
        log->touches[index - 1].count++;
        log->touches[index - 1].last_step = step;
        return;
    }
    if (log->touch_count == MAX_TOUCHES)
        return;
    ++*crowding;
    make_room(log);
    if (is_contested_by_nature(event->op) && event->size > sizeof(uint64_t) &&
        log->wide_count < RB_MAX_WIDE_TOUCHES)
        log->wide[log->wide_count++] = log->touch_count;
    log->touches[log->touch_count++] = (struct rb_logged_touch){
        .object = object,
        .size = (uint32_t)event->size,
        .key = key,
        .thread = event->thread,
        .count = 1,
        .first_step = step,
        .last_step = step,
        .op = event->op,
        .writes = writes,
    };
    *touch_slot(log, object, key, event->thread) = log->touch_count;
}

/* An opaque call counts by its first range. A call on a file has an object, and a few more. */
static void note_touch(struct rb_access_log *log, const struct rb_event *event, uint32_t step) {
    if (!event->size) {
        note_object(log, event, (uintptr_t)event->ranges[0].start, true, step);
        return;
    }
    note_object(log, event, event->object, event->writes, step);
    for (const struct rb_range *also = event->ranges; also < event->ranges + event->range_count;
         also++)
        if (also->size == 1)
            note_object(log, event, (uintptr_t)also->start, also->written, step);
}

void rb_access_log_point(struct rb_access_log *log, const struct rb_point *point, uint32_t chosen) {
    log->threads = rb_grow_array(log->allocate, log->threads, &log->thread_capacity,
                                 point->thread_count, sizeof *log->threads);
    for (; log->thread_count < point->thread_count; log->thread_count++)
        log->threads[log->thread_count] = (struct rb_thread_span){
            point->threads[log->thread_count]->parent, point->step, RB_NONE};

    /* An event counts when its thread arrives at it, so that one which never runs counts too. */
    const struct rb_event *arrived = point->threads[log->last_thread];
    if (rb_touches_data(arrived))
        note_touch(log, arrived, point->step);

    const struct rb_event *event = point->offered[chosen];
    uint32_t joined = (uint32_t)event->object; /* a thread's object ends in its number */
    if (event->op == RB_OP_JOIN && joined < log->thread_count)
        log->threads[joined].joined = point->step;
    log->last_thread = event->thread;
}

static void link_objects(struct rb_access_log *log) {
    __builtin_memset(log->slots, 0, log->slot_count * sizeof *log->slots);
    for (uint32_t index = log->touch_count; index; index--) {
        struct rb_logged_touch *touch = &log->touches[index - 1];
        uint32_t mask = log->slot_count - 1, slot = (uint32_t)rb_mix(touch->object) & mask;
        while (log->slots[slot] && log->touches[log->slots[slot] - 1].object != touch->object)
            slot = (slot + 1) & mask;
        touch->next = log->slots[slot];
        touch->leads = true;
        if (touch->next)
            log->touches[touch->next - 1].leads = false;
        log->slots[slot] = index;
    }
}

/* The steps in which the oldest thread that touches an object may meet the others. */
struct company {
    uint32_t owner, from, until;
};

static struct company company_of(const struct rb_access_log *log,
                                 const struct rb_logged_touch *first) {
    struct company company = {RB_NONE, RB_NONE, 0};
    for (const struct rb_logged_touch *touch = first; touch; touch = rb_next_touch(log, touch))
        if (touch->thread < company.owner)
            company.owner = touch->thread;
    for (const struct rb_logged_touch *touch = first; touch; touch = rb_next_touch(log, touch)) {
        const struct rb_thread_span *life = &log->threads[touch->thread];
        if (touch->thread == company.owner)
            continue;
        uint32_t from = life->parent == company.owner ? life->created : 0;
        company.from = from < company.from ? from : company.from;
        company.until = life->joined > company.until ? life->joined : company.until;
    }
    return company;
}

static bool in_company(const struct company *company, const struct rb_logged_touch *touch) {
    return touch->thread != company->owner ||
           (touch->last_step >= company->from && touch->first_step <= company->until);
}

/* No thread, one, or several. */
struct party {
    uint32_t size, thread;
};

static void enter(struct party *party, uint32_t thread) {
    if (party->size == 0 || party->thread != thread)
        *party = (struct party){party->size + 1, thread};
}

static bool has_other_than(const struct party *party, uint32_t thread) {
    return party->size > 1 || (party->size == 1 && party->thread != thread);
}

static bool under_wide_touch(const struct rb_access_log *log, const struct rb_logged_touch *touch) {
    for (uint32_t i = 0; i < log->wide_count; i++) {
        const struct rb_logged_touch *wide = &log->touches[log->wide[i]];
        if (wide->thread != touch->thread && touch->object - wide->object < wide->size)
            return true;
    }
    return false;
}

static void judge_object(const struct rb_access_log *log, struct rb_logged_touch *first) {
    struct company company = company_of(log, first);
    struct party all = {0}, writers = {0};
    bool tried = false;
    for (struct rb_logged_touch *touch = first; touch; touch = rb_next_touch(log, touch)) {
        if (!in_company(&company, touch))
            continue;
        enter(&all, touch->thread);
        if (touch->writes)
            enter(&writers, touch->thread);
        tried |= touch->op == RB_OP_TRY_LOCK;
    }
    for (struct rb_logged_touch *touch = first; touch; touch = rb_next_touch(log, touch)) {
        /* Only a thread that tries the lock can tell that another has yet to release it. */
        if (touch->op == RB_OP_UNLOCK && !tried)
            continue;
        touch->contested = is_contested_by_nature(touch->op) || under_wide_touch(log, touch) ||
                           (in_company(&company, touch) &&
                            has_other_than(touch->writes ? &all : &writers, touch->thread));
    }
}

void rb_access_log_judge(struct rb_access_log *log) {
    link_objects(log);
    for (uint32_t i = 0; i < log->touch_count; i++)
        if (log->touches[i].leads)
            judge_object(log, &log->touches[i]);
}
