#include "scheduler/intercept/openmp/entry.h"
#include "scheduler/intercept/openmp/team.h"

/* What the members share of one loop. With `nowait` one may be many loops ahead of another. */
struct rb_omp_work {
    struct rb_omp_work *next;
    uint32_t present;    /* the members that have not gone on to the next */
    uint64_t id;         /* no other loop of the schedule has it */
    uint64_t handed_out; /* iterations */
    uint64_t turn;       /* the iteration whose ordered region is next */
    struct rb_object order;
    _Alignas(64) char scratch[];
};

void rb_omp_leave_work(struct rb_omp_member *member) {
    struct rb_omp_work *work = member->share.work;
    if (work && --work->present == 0) {
        rb_vclock_free(&work->order.released);
        rb_omp_free(work);
    }
}

static struct rb_omp_work *enter_work(struct rb_omp_member *member, size_t scratch_size) {
    static uint64_t ids;
    struct rb_omp_work **link =
        member->share.work ? &member->share.work->next : &member->team->work.first;
    struct rb_omp_work *work = *link;
    if (!work) {
        work = *link = rb_omp_allocate(sizeof *work + scratch_size, _Alignof(struct rb_omp_work));
        work->present = member->team->size;
        work->id = ++ids;
        rb_omp_order_init(&work->order);
    }
    rb_omp_leave_work(member);
    return member->share.work = work;
}

/* ---- Loops ---- */

void *rb_omp_begin_loop(const struct rb_omp_loop *loop) {
    struct rb_omp_share *share = &rb_omp_member()->share;
    share->loop = *loop;
    share->chunks_taken = 0;
    if (loop->schedule.kind == RB_OMP_RUNTIME)
        share->loop.schedule = rb_omp_task()->controls.schedule;
    return enter_work(rb_omp_member(), loop->scratch_size)->scratch;
}

struct rb_omp_chunk rb_omp_even_part(uint64_t count, uint64_t parts, uint64_t index) {
    uint64_t first = index * (count / parts) + RB_MIN(index, count % parts);
    return (struct rb_omp_chunk){first, first + count / parts + (index < count % parts)};
}

static struct rb_omp_chunk static_chunk(const struct rb_omp_member *member) {
    const struct rb_omp_share *share = &member->share;
    uint64_t count = share->loop.count, size = share->loop.schedule.chunk, first;
    if (size == 0)
        return share->chunks_taken ? (struct rb_omp_chunk){0}
                                   : rb_omp_even_part(count, member->team->size, member->number);
    uint64_t index = share->chunks_taken * member->team->size + member->number;
    if (__builtin_mul_overflow(index, size, &first) || first >= count)
        return (struct rb_omp_chunk){0};
    return (struct rb_omp_chunk){first, first + RB_MIN(size, count - first)};
}

static void claim(const struct rb_omp_team *team, rb_site site) {
    if (team->size > 1) {
        rb_step(rb_omp_self(site), RB_OP_UPDATE, rb_omp_object(team, RB_TEAM_WORK), site);
        rb_spin_changed(rb_self);
    }
}

static struct rb_omp_chunk claimed_chunk(const struct rb_omp_member *member, rb_site site) {
    const struct rb_omp_loop *loop = &member->share.loop;
    struct rb_omp_work *work = member->share.work;
    claim(member->team, site);
    uint64_t first = work->handed_out, left = loop->count - first;
    uint64_t size = RB_MAX(loop->schedule.chunk, 1);
    if (loop->schedule.kind == RB_OMP_GUIDED)
        size = RB_MAX(size, rb_omp_even_part(left, member->team->size, 0).end);
    work->handed_out += RB_MIN(size, left);
    return (struct rb_omp_chunk){first, work->handed_out};
}

static bool has_turn(const struct rb_thread *thread) {
    const struct rb_omp_share *share = (const struct rb_omp_share *)thread->wait.data;
    return share->work->turn == share->chunk.first;
}

static void await_turn(struct rb_omp_member *member, rb_site site) {
    static const struct rb_wait turn_wait = {"for its turn in an ordered loop", has_turn,
                                             .awaited = NULL};
    struct rb_thread *self = rb_omp_self(site);
    rb_announce(self, RB_OP_WAKE, rb_omp_object(member->team, RB_TEAM_ORDER), site);
    self->wait.data = (uintptr_t)&member->share;
    rb_point_when(self, &turn_wait, RB_FOREVER);
    rb_spin_changed(self);
}

static void pass_turn(struct rb_omp_share *share) {
    share->has_turn_to_come = false;
    share->work->turn = share->chunk.end;
    rb_recheck(rb_self->object);
}

bool rb_omp_next_chunk(rb_site site) {
    struct rb_omp_member *member = rb_omp_member();
    struct rb_omp_share *share = &member->share;
    if (share->has_turn_to_come) {
        await_turn(member, site);
        pass_turn(share);
    }
    enum rb_omp_schedule_kind kind = share->loop.schedule.kind;
    share->chunk = kind == RB_OMP_DYNAMIC || kind == RB_OMP_GUIDED ? claimed_chunk(member, site)
                                                                   : static_chunk(member);
    share->chunks_taken++;
    bool has_any = share->chunk.first < share->chunk.end;
    share->has_turn_to_come = has_any && share->loop.is_ordered && member->team->size > 1;
    return has_any;
}

void rb_omp_begin_ordered(rb_site site) {
    struct rb_omp_member *member = rb_omp_member();
    if (member->share.has_turn_to_come) {
        await_turn(member, site);
        rb_acquire(rb_self, &member->share.work->order);
    }
}

/* A longer chunk keeps the turn, since nothing tells which of its iterations this was. */
void rb_omp_end_ordered(rb_site site) {
    struct rb_omp_member *member = rb_omp_member();
    struct rb_omp_share *share = &member->share;
    if (!share->has_turn_to_come)
        return;
    rb_step(rb_omp_self(site), RB_OP_SIGNAL, rb_omp_object(member->team, RB_TEAM_ORDER), site);
    rb_release(rb_self, &share->work->order);
    if (share->chunk.end - share->chunk.first == 1)
        pass_turn(share);
}

/* ---- Doacross loops ---- */

void rb_omp_begin_doacross(uint32_t dimensions, rb_site site) {
    struct rb_omp_member *member = rb_omp_member();
    if (dimensions > RB_OMP_MOST_DIMENSIONS)
        rb_omp_refuse("`ordered` over more than 16 loops", site);
    member->share.dimensions = dimensions;
    member->share.doacross = enter_work(member, 0)->id;
}

static struct rb_object *record_of(const struct rb_omp_share *share, const uint64_t *iteration) {
    return rb_side_object(RB_SIDE_ITERATION, rb_hash_bytes(rb_mix(share->doacross), iteration,
                                                           share->dimensions * sizeof *iteration));
}

void rb_omp_post_iteration(const uint64_t *iteration, rb_site site) {
    const struct rb_omp_member *member = rb_omp_member();
    if (member->team->size == 1)
        return;
    struct rb_thread *self = rb_omp_self(site);
    rb_step(self, RB_OP_SIGNAL, rb_omp_object(member->team, RB_TEAM_ORDER), site);
    rb_spin_changed(self);
    struct rb_object *record = record_of(&member->share, iteration);
    record->note = true;
    rb_release(self, record);
    rb_recheck(self->object);
}

static bool is_posted(const struct rb_thread *thread) {
    return ((const struct rb_object *)thread->wait.data)->note;
}

void rb_omp_await_iteration(const uint64_t *iteration, rb_site site) {
    static const struct rb_wait sink_wait = {"for an earlier iteration", is_posted,
                                             .awaited = NULL};
    const struct rb_omp_member *member = rb_omp_member();
    if (member->team->size == 1)
        return;
    struct rb_thread *self = rb_omp_self(site);
    struct rb_object *record = record_of(&member->share, iteration);
    rb_announce(self, RB_OP_WAKE, rb_omp_object(member->team, RB_TEAM_ORDER), site);
    self->next.writes = false;
    self->wait.data = (uintptr_t)record;
    rb_point_when(self, &sink_wait, RB_FOREVER);
    rb_acquire(self, record);
}

/* ---- single ---- */

bool rb_omp_wins_single(rb_site site) {
    struct rb_omp_member *member = rb_omp_member();
    claim(member->team, site);
    bool wins = member->share.singles++ == member->team->work.singles;
    member->team->work.singles += wins;
    return wins;
}

void *rb_omp_broadcast(void *data, rb_site site) {
    struct rb_omp_shared_work *work = &rb_omp_team()->work;
    if (data)
        work->broadcast = data;
    rb_omp_barrier(site);
    return work->broadcast;
}
