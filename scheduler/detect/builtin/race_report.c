/* Which races are reported, and in what words. */
#include "scheduler/base/lifetime.h"
#include "scheduler/decide/block_memory.h"
#include "scheduler/detect/builtin/race.h"
#include "scheduler/detect/builtin/second_run.h"
#include "scheduler/report/finding.h"

enum { MAX_ALLOWED = 4096 };

static RB_TABLE struct rb_extent allowed[MAX_ALLOWED];
static size_t allowed_count;

void rb_allow_races(uintptr_t address, size_t size) {
    for (size_t i = 0; i < allowed_count; i++)
        if (allowed[i].start == address && allowed[i].end == address + size)
            return;
    if (allowed_count == MAX_ALLOWED)
        rb_refuse("the program marks more than the limit of %d races as benign", MAX_ALLOWED);
    allowed[allowed_count++] = (struct rb_extent){address, address + size};
}

static bool is_allowed(uintptr_t address) {
    for (size_t i = 0; i < allowed_count; i++)
        if (address >= allowed[i].start && address < allowed[i].end)
            return true;
    return false;
}

static uint64_t key_of(const struct rb_access *access) {
    return rb_mix((uint64_t)(rb_config.races_by_context ? access->context : 0) << 32 |
                  access->site);
}

static void describe_memory(struct rb_finding *finding, const struct rb_access *old,
                            const struct rb_access *access, uintptr_t address, size_t size) {
    const struct rb_thread *self = rb_now.thread, *other = rb_threads.all[old->thread];
    const char *verb = rb_access_verb(access->flags), *earlier = rb_past_verb(old->flags);
    rb_finding_say(finding, "%s %s memory that %s %s, with nothing to order the two",
                   rb_thread_name(self).text, verb, rb_thread_name(other).text, earlier);
    rb_finding_blame(finding, self, access->event, access->site, "%s %zu byte%s", verb, size,
                     size == 1 ? "" : "s");
    rb_finding_blame(finding, other, old->event, old->site, "%s it earlier", earlier);
    rb_finding_describe(finding, address);
}

static void describe_descriptor(struct rb_finding *finding, const struct rb_access *old,
                                const struct rb_access *access, int fd) {
    const struct rb_thread *self = rb_now.thread, *other = rb_threads.all[old->thread];
    const char *verb = access->flags & RB_WRITES ? "closes" : "uses";
    const char *earlier = old->flags & RB_WRITES ? "closed" : "used";
    rb_finding_say(finding, "%s %s a descriptor that %s %s, with nothing to order the two",
                   rb_thread_name(self).text, verb, rb_thread_name(other).text, earlier);
    rb_finding_blame(finding, self, access->event, access->site, "%s it", verb);
    rb_finding_blame(finding, other, old->event, old->site, "%s it earlier", earlier);
    snprintf(finding->reply.object, sizeof finding->reply.object, "descriptor %d", fd);
}

void rb_report_race(struct rb_thread *self, const struct rb_access *old,
                    const struct rb_access *access, uintptr_t address, size_t size) {
    /* What a parent's thread did before the fork is over, for all that the child can tell. */
    bool is_reported = !is_allowed(address) && !rb_threads.all[old->thread]->life.left_behind;
    if (!rb_try_to_name_race(old, access, address, is_reported))
        return;
    /* A race that is meant can still do harm that is not. */
    rb_note_racy(old->site);
    rb_note_racy(access->site);
    if (!is_reported)
        return;
    struct rb_finding *finding =
        rb_finding_open(RB_DATA_RACE, key_of(old) + key_of(access) + rb_hash_object(address));
    if (!finding)
        return;

    if (rb_descriptor_at(address) >= 0)
        describe_descriptor(finding, old, access, rb_descriptor_at(address));
    else
        describe_memory(finding, old, access, address, size);
    rb_finding_add_origin(finding, self);
    rb_finding_add_origin(finding, rb_threads.all[old->thread]);
}
