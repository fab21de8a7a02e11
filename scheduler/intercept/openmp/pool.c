/* The threads that are the other members of a thread's teams. */
#include "scheduler/base/channel.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/base/upcalls.h"
#include "scheduler/intercept/openmp/team.h"
#include "scheduler/intercept/process/identity.h"
#include "scheduler/intercept/process/life.h"

#include <stdio.h>
#include <stdlib.h>

struct worker {
    struct rb_thread *thread;
    struct pool *pool;
    struct rb_omp_member *next_part; /* NULL while it has none */
};

/* A thread has one for each kind of team, and each depth at which it leads one within another. */
struct pool {
    struct pool *next;
    enum rb_omp_team_kind kind;
    uint32_t depth;
    struct worker **workers;
    uint32_t count;
    bool is_ending;
};

static _Thread_local struct pool *pools;
static _Thread_local uint32_t teams_led;

static uintptr_t start_object(const struct pool *pool) {
    return RB_TEAM_OBJECT(RB_TEAM_START, rb_number(pool->workers[0]->thread));
}

static bool is_called(const struct rb_thread *thread) {
    const struct worker *worker = thread->life.argument;
    return worker->next_part || worker->pool->is_ending;
}

static void *serve(void *argument) {
    static const struct rb_wait idle_wait = {"for a parallel region", is_called, .awaited = NULL};
    struct worker *worker = argument;
    struct rb_thread *self = rb_self;
    for (;;) {
        rb_announce(self, RB_OP_WAKE, start_object(worker->pool), self->next.entry);
        self->next.writes = false;
        self->life.is_idle = true;
        rb_point_when(self, &idle_wait, RB_FOREVER);
        self->life.is_idle = false;
        rb_spin_changed(self);
        struct rb_omp_member *member = worker->next_part;
        if (!member)
            return NULL;
        worker->next_part = NULL;
        rb_omp_take_part(member);
    }
}

static void name(struct rb_thread *worker, const struct pool *pool, uint32_t number) {
    const char *role = pool->kind == RB_OMP_LEAGUE ? "team" : "member";
    char text[2 * RB_NAME_SIZE];
    struct rb_thread *leader = rb_hide();
    if (leader == rb_threads.main && pool->depth == 0)
        snprintf(text, sizeof text, "%s %u", role, number);
    else
        snprintf(text, sizeof text, "%s %u of %s", role, number, rb_thread_name(leader).text);
    rb_show(leader);
    rb_set_thread_name(worker, text);
}

/* A schedule must not depend on the shell that it was started from. */
static void warn_of_variables(void) {
    static const char *const names[] = {"OMP_NUM_THREADS",  "OMP_THREAD_LIMIT",
                                        "OMP_NESTED",       "OMP_MAX_ACTIVE_LEVELS",
                                        "OMP_CANCELLATION", "OMP_SCHEDULE"};
    struct rb_thread *self = rb_hide();
    for (size_t i = 0; i < RB_COUNT(names); i++)
        if (getenv(names[i]))
            rb_warn("%s has no effect on a schedule, where a team has --cpus members unless the "
                    "program's own clauses and calls ask otherwise",
                    names[i]);
    rb_show(self);
}

/* It gets the largest stack, so OMP_STACKSIZE has nothing to add. */
static void add_worker(struct rb_thread *self, struct pool *pool, rb_site site) {
    struct worker *worker = rb_arena_allocate(sizeof *worker);
    rb_step(self, RB_OP_CREATE, RB_THREAD_TABLE_OBJECT, site);
    worker->pool = pool;
    worker->thread = rb_thread_create(self, serve, worker, rb_main_stack_size());
    worker->thread->next.entry = worker->thread->next.site = site;
    rb_inherit_settings(worker->thread, self, NULL);
    pool->workers = rb_arena_grow(pool->workers, pool->count, sizeof(void *));
    pool->workers[pool->count++] = worker;
    name(worker->thread, pool, pool->count);
}

/* A child of fork has none of its parent's workers. */
static bool is_here(const struct pool *pool) {
    return !pool->workers[0]->thread->life.left_behind;
}

static struct pool *pool_for(enum rb_omp_team_kind kind) {
    for (struct pool *pool = pools; pool; pool = pool->next)
        if (pool->kind == kind && pool->depth == teams_led && is_here(pool))
            return pool;
    warn_of_variables();
    struct pool *pool = rb_arena_allocate(sizeof *pool);
    *pool = (struct pool){pools, kind, .depth = teams_led};
    return pools = pool;
}

void rb_omp_start_workers(struct rb_omp_team *team) {
    struct rb_thread *self = rb_self;
    struct pool *pool = pool_for(team->region.kind);
    teams_led++;
    while (pool->count < team->size - 1)
        add_worker(self, pool, team->region.site);
    team->first_worker = rb_number(pool->workers[0]->thread);

    struct rb_object *start = rb_step(self, RB_OP_SIGNAL, start_object(pool), team->region.site);
    rb_spin_changed(self);
    rb_release(self, &team->begun);
    for (uint32_t number = 1; number < team->size; number++)
        pool->workers[number - 1]->next_part = &team->members[number];
    rb_recheck(start);
}

void rb_omp_release_workers(void) {
    teams_led--;
}

void rb_end_openmp_workers(struct rb_thread *self) {
    for (; pools && !teams_led; pools = pools->next) {
        if (!is_here(pools))
            continue;
        rb_site site = pools->workers[0]->thread->life.create_site;
        struct rb_object *start = rb_step(self, RB_OP_SIGNAL, start_object(pools), site);
        pools->is_ending = true;
        rb_recheck(start);
        for (uint32_t i = 0; i < pools->count; i++)
            rb_join(self, pools->workers[i]->thread->carrier.handle, NULL, RB_FOREVER, site);
    }
}
