#include "scheduler/decide/block_memory.h"

#include "scheduler/base/lifetime.h"

struct rb_block_memory *rb_block_memory;
const bool *rb_racy_sites;

static struct news {
    rb_site *racy;
    size_t racy_count;
    struct rb_loop **loops;
    size_t loop_count;
    bool has_weak_loads;
    uint64_t weak_loads[RB_WEAK_LOAD_BITS / 64];
} news;

void rb_block_memory_init(void) {
    rb_block_memory = rb_reserve_shared(sizeof *rb_block_memory);
    rb_racy_sites = rb_reserve_kept(sizeof rb_block_memory->racy);
}

void rb_heed_racy_sites(void) {
    rb_racy_sites = rb_block_memory->racy;
}

void rb_block_memory_forget(bool keep_loops) {
    if (rb_block_memory->any_racy)
        memset(rb_block_memory->racy, 0, sizeof rb_block_memory->racy);
    rb_block_memory->any_racy = rb_block_memory->has_cut_poll = false;
    rb_block_memory->longest_poll = rb_block_memory->weak_load_count = 0;
    memset(rb_block_memory->weak_loads, 0, sizeof rb_block_memory->weak_loads);
    rb_block_memory->haste = (struct rb_haste_memory){0};
    rb_block_memory->coarse = (struct rb_coarse_memory){0};
    rb_block_memory->longest_schedule = rb_block_memory->shortest_schedule = 0;
    if (!keep_loops)
        memset(rb_block_memory->loops, 0, sizeof rb_block_memory->loops);
}

/* The loop's entry, or an empty one, or else one to overwrite. */
static struct rb_loop *entry_of(uint32_t key) {
    enum { PROBES = 8 };
    struct rb_loop *entry = NULL;
    for (uint32_t i = 0; i < PROBES; i++) {
        entry = &rb_block_memory->loops[(key / 2 + i) % RB_MAX_LOOPS];
        if (entry->key == key || entry->key == 0)
            break;
    }
    return entry;
}

struct rb_loop *rb_known_loop(uint32_t key) {
    for (size_t i = 0; i < news.loop_count; i++)
        if (news.loops[i]->key == key)
            return news.loops[i];
    const struct rb_loop *known = entry_of(key);
    struct rb_loop *loop = rb_arena_allocate(sizeof *loop);
    *loop = known->key == key ? *known : (struct rb_loop){.key = key};
    if (news.loop_count < RB_MAX_LOOPS) {
        news.loops = rb_arena_grow(news.loops, news.loop_count, sizeof(void *));
        news.loops[news.loop_count++] = loop;
    }
    return loop;
}

void rb_note_racy(rb_site site) {
    if (rb_site_races(site))
        return;
    for (size_t i = news.racy_count; i > 0; i--)
        if (news.racy[i - 1] == site)
            return;
    news.racy = rb_arena_grow(news.racy, news.racy_count, sizeof site);
    news.racy[news.racy_count++] = site;
}

void rb_note_weak_load(uint64_t place) {
    news.has_weak_loads = true;
    news.weak_loads[place / 64 % RB_COUNT(news.weak_loads)] |= UINT64_C(1) << place % 64;
}

static void commit_weak_loads(void) {
    for (size_t i = 0; i < RB_COUNT(news.weak_loads); i++) {
        uint64_t fresh = news.weak_loads[i] & ~rb_block_memory->weak_loads[i];
        rb_block_memory->weak_loads[i] |= fresh;
        for (; fresh; fresh &= fresh - 1)
            rb_block_memory->weak_load_count++;
    }
}

bool rb_block_memory_commit(void) {
    if (news.has_weak_loads)
        commit_weak_loads();
    for (size_t i = 0; i < news.loop_count; i++)
        *entry_of(news.loops[i]->key) = *news.loops[i];
    for (size_t i = 0; i < news.racy_count; i++)
        rb_block_memory->any_racy = rb_block_memory->racy[news.racy[i] % RB_RACY_SLOTS] = true;
    return news.racy_count > 0;
}

void rb_block_memory_discard(void) {
    news = (struct news){0};
}
