/* The race detector against the definition of a race, on seeded random executions. The definition
 * keeps every access and, for each event, the set of all that happen before it. */
#include "scheduler/base/lifetime.h"
#include "scheduler/detect/builtin/quick_check.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { THREADS = 5, LOCKS = 3, EVENTS = 63, EXECUTIONS = 30000, SITES = 3 };
/* Accesses cluster around the edges of two chunks, and some ranges span them. */
enum { MEMORY = 0x10000000, SPAN = 3 * RB_CHUNK };

struct event {
    uint64_t before; /* a bit for each event */
    uintptr_t start, end;
    unsigned flags;
};

static bool racy_sites[RB_RACY_SLOTS];
const bool *rb_racy_sites = racy_sites;

static bool reported;

void rb_report_race(struct rb_thread *self, const struct rb_access *old,
                    const struct rb_access *access, uintptr_t address, size_t size) {
    (void)self, (void)old, (void)access, (void)address, (void)size;
    reported = true;
}

static bool races_by_definition(const struct event *events, uint32_t last) {
    const struct event *b = &events[last];
    for (uint32_t i = 1; i < last; i++) {
        const struct event *a = &events[i];
        if (a->start < b->end && b->start < a->end && (a->flags | b->flags) & RB_WRITES &&
            !(a->flags & b->flags & RB_ATOMIC) && !(b->before >> i & 1))
            return true;
    }
    return false;
}

/* As the hooks do it. */
static void access_once(struct rb_thread *self, uintptr_t address, size_t size, unsigned flags,
                        rb_site site) {
    if (rb_site_races(site) || !rb_is_checked(address, size, flags, site))
        rb_check_access(self, address, size, flags, site);
}

static void access_at_random(struct rb_thread *self, struct event *event, uint64_t *generator) {
    bool is_range = rb_draw_below(generator, 8) == 0;
    /* An atomic structure may have any size. */
    static const uint8_t sizes[] = {1, 1, 2, 2, 4, 4, 8, 8, 3, 5, 6, 7};
    size_t size = is_range ? 1 + rb_draw_below(generator, SPAN)
                           : sizes[rb_draw_below(generator, sizeof sizes)];
    event->start =
        MEMORY + RB_CHUNK * rb_draw_below(generator, 3) + rb_draw_below(generator, 24) - 12;
    event->end = event->start + size;
    event->flags = rb_draw_below(generator, 4) == 0 ? RB_WRITES : 0;
    event->flags |= !is_range && rb_draw_below(generator, 4) == 0 ? RB_ATOMIC : 0;
    /* As in a program, a site has one kind and size of access. */
    size_t step = is_range ? 1 : size;
    rb_site site = (rb_site)(step * 4 + event->flags) * SITES + rb_draw_below(generator, SITES);
    if (is_range && rb_draw_below(generator, 2)) {
        if (!rb_is_range_checked(event->start, size, event->flags | RB_COARSE))
            rb_check_range(self, event->start, size, event->flags, site);
        return;
    }
    /* A loop, all in one event since the definition has few. */
    for (uintptr_t at = event->start; at < event->end; at += step)
        access_once(self, at, step, event->flags, site);
}

static struct rb_thread threads[THREADS];

static struct rb_thread *switch_to(uint32_t number) {
    rb_now.thread = &threads[number];
    rb_resume_recency(rb_now.thread);
    return rb_now.thread;
}

static void begin_execution(void) {
    for (uint32_t i = 0; i < THREADS; i++)
        threads[i] =
            (struct rb_thread){.next.thread = i, .races = {(uint64_t)i << 32, .first_recent = 1}};
    rb_columns_forget();
    for (uint32_t i = 1; i < THREADS; i++)
        rb_take_column(&threads[i]);
    rb_now = (struct rb_now){0};
    switch_to(0);
    rb_detector_rewind();
    rb_forget_changes();
    rb_arena_forget();
    reported = false;
}

/* Runs up to the first race, and returns whether there was one. */
static bool execute(uint64_t seed, enum rb_grade grade) {
    struct rb_object locks[LOCKS] = {0};
    uint64_t thread_past[THREADS] = {0}, lock_past[LOCKS] = {0};
    struct event events[EVENTS + 1] = {0};
    begin_execution();

    uint64_t generator = seed;
    uint32_t first_coarse_event = seed % 2 ? 0 : (uint32_t)rb_mix(seed) % (EVENTS / 2);
    uint32_t number = 0, lock_count = 1 + seed % LOCKS;
    for (uint32_t now = rb_now.events = 1; now <= EVENTS; now = ++rb_now.events) {
        rb_now.grade = now >= first_coarse_event ? grade : RB_EXACT;
        /* Most switches hand a lock over, or nearly every execution would race at once. */
        uint32_t action = rb_draw_below(&generator, 16),
                 lock = rb_draw_below(&generator, lock_count);
        events[now].before = thread_past[number] |= UINT64_C(1) << now;
        if (action >= 5) {
            access_at_random(&threads[number], &events[now], &generator);
            cr_assert_eq(reported, races_by_definition(events, now), "seed %lu, event %u", seed,
                         now);
            if (reported)
                return true;
            continue;
        }
        if (action > 0) {
            rb_release(&threads[number], &locks[lock]);
            lock_past[lock] |= thread_past[number];
        }
        number = rb_draw_below(&generator, THREADS);
        switch_to(number);
        if (action != 1) {
            rb_acquire(&threads[number], &locks[lock]);
            thread_past[number] |= lock_past[lock];
        }
    }
    return false;
}

static void set_up(void) {
    rb_arena_init();
    rb_columns_init();
    rb_shadow_init();
}

TestSuite(race, .init = set_up);

static void execute_all(enum rb_grade grade) {
    unsigned racy = 0;
    for (uint64_t seed = 1; seed <= EXECUTIONS; seed++)
        racy += execute(seed, grade);
    cr_assert(racy > EXECUTIONS / 20 && racy < EXECUTIONS * 19 / 20,
              "%u racy executions are too lopsided to test much", racy);
}

Test(race, the_first_race_is_reported_at_once_and_nothing_before_it) {
    execute_all(RB_EXACT);
}

Test(race, coarse_records_show_the_same_first_race) {
    execute_all(RB_COARSE);
}

Test(race, mixed_records_show_the_same_first_race) {
    for (size_t site = 0; site < RB_RACY_SLOTS; site += SITES)
        racy_sites[site] = true;
    execute_all(RB_MIXED);
}

static void access_counter(uint32_t thread, unsigned flags) {
    rb_now.events++;
    access_once(switch_to(thread), MEMORY, RB_GRANULE, flags, 1);
}

/* The read's entry has a lower number than the update's before it. */
Test(race, a_coarse_read_of_a_busy_counter_races_with_the_next_update) {
    struct rb_object lock = {0};
    begin_execution();
    rb_now.grade = RB_COARSE;
    for (uint32_t thread = 1; thread < THREADS; thread++)
        access_counter(thread, RB_ATOMIC);
    for (int round = 0; round < 2; round++) {
        access_counter(1, RB_ATOMIC | RB_WRITES);
        rb_release(&threads[1], &lock);
    }
    rb_acquire(switch_to(0), &lock);
    access_counter(0, 0);
    cr_assert_not(reported);
    access_counter(1, RB_ATOMIC | RB_WRITES);
    cr_assert(reported);
}
