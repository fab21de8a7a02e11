/* Regions, and the barrier. */
#include "scheduler/intercept/openmp/team.h"

#include "scheduler/base/channel.h"
#include "scheduler/intercept/openmp/entry.h"

#include <limits.h>
#include <stdlib.h>

/* Each of its teams may have --cpus members. */
enum { USUAL_LEAGUE = 4 };

struct rb_omp_leagues rb_omp_leagues;
static _Thread_local struct rb_omp_task *current;

void *rb_omp_allocate(size_t size, size_t alignment) {
    struct rb_thread *self = rb_hide();
    rb_detector_overlook(true);
    void *memory = aligned_alloc(alignment, rb_round_up(size, alignment));
    if (!memory)
        rb_refuse("OpenMP needs %zu bytes for a task or a team, and cannot get them", size);
    memset(memory, 0, size);
    rb_detector_overlook(false);
    rb_show(self);
    return memory;
}

void rb_omp_free(void *memory) {
    struct rb_thread *self = rb_hide();
    rb_detector_overlook(true);
    free(memory);
    rb_detector_overlook(false);
    rb_show(self);
}

struct rb_thread *rb_omp_self(rb_site site) {
    if (!rb_self)
        rb_refuse("%s shares work with its OpenMP team %s, where no other member can run",
                  rb_module_name(site),
                  rb_is_scheduling() ? "inside an opaque call" : "in a child process");
    return rb_self;
}

static struct rb_omp_controls first_controls(void) {
    return (struct rb_omp_controls){
        .threads = rb_config.cpus,
        .thread_limit = INT_MAX,
        .max_active_levels = 1,
        .schedule = {RB_OMP_DYNAMIC, 1},
    };
}

static void find_place(struct rb_omp_team *team) {
    const struct rb_omp_member *leader = team->outer ? team->outer->member : NULL;
    team->breadth = team->league_size = 1;
    if (leader && team->region.kind == RB_OMP_PARALLEL) {
        team->breadth = leader->team->breadth * team->size;
        team->level = leader->team->level + 1;
        team->active_level = leader->team->active_level + (team->size > 1);
        team->league_number = leader->team->league_number;
        team->league_size = leader->team->league_size;
    } else if (leader && leader->team->region.kind == RB_OMP_LEAGUE) {
        team->league_number = leader->number;
        team->league_size = leader->team->size;
    }
}

static struct rb_omp_team *new_team(const struct rb_omp_region *region, uint32_t size) {
    struct rb_omp_team *team =
        rb_omp_allocate(sizeof *team + size * sizeof *team->members, _Alignof(max_align_t));
    team->region = *region;
    team->outer = current;
    team->size = team->present = size;
    find_place(team);
    rb_omp_order_init(&team->begun);
    rb_omp_order_init(&team->rounds[0]);
    rb_omp_order_init(&team->rounds[1]);

    struct rb_omp_controls controls = current ? current->controls : first_controls();
    uint32_t usual_limit = region->kind == RB_OMP_LEAGUE ? rb_omp_leagues.thread_limit : 0;
    controls.thread_limit = region->thread_limit ?: usual_limit ?: controls.thread_limit;
    for (uint32_t number = 0; number < size; number++) {
        struct rb_omp_member *member = &team->members[number];
        member->team = team;
        member->number = number;
        rb_omp_task_init(&member->task, member, &controls);
    }
    return team;
}

struct rb_omp_task *rb_omp_task(void) {
    if (rb_unlikely(!current))
        current = &new_team(&(struct rb_omp_region){.kind = RB_OMP_INITIAL}, 1)->members[0].task;
    return current;
}

void rb_omp_set_task(struct rb_omp_task *task) {
    current = task;
}

rb_site rb_shared_region(void) {
    for (const struct rb_omp_task *task = current; task; task = task->member->team->outer)
        if (task->member->team->size > 1)
            return task->member->team->region.site;
    return 0;
}

uint32_t rb_omp_size_for(const struct rb_omp_region *region) {
    const struct rb_omp_controls *controls = &rb_omp_task()->controls;
    if (!rb_self || region->kind == RB_OMP_INITIAL)
        return 1;
    if (region->kind == RB_OMP_LEAGUE)
        return region->size ?: rb_omp_leagues.size ?: RB_MIN(rb_config.cpus, USUAL_LEAGUE);
    if (rb_omp_team()->active_level >= controls->max_active_levels)
        return 1;
    /* Each team gets an even share of the limit, so that no size depends on who comes first. */
    uint64_t share = RB_MAX(controls->thread_limit / rb_omp_team()->breadth, 1);
    return (uint32_t)RB_MIN(region->size ?: controls->threads, share);
}

static void enter(struct rb_omp_member *member) {
    current = &member->task;
    if (member->team->region.kind == RB_OMP_LEAGUE)
        rb_omp_begin(&(struct rb_omp_region){.kind = RB_OMP_INITIAL});
}

/* Another member may still be on its way out of the last barrier. */
static void leave(struct rb_omp_team *team) {
    rb_omp_leave_work(rb_omp_member());
    if (--team->present > 0)
        return;
    for (uint32_t number = 0; number < team->size; number++)
        rb_vclock_free(&team->members[number].task.children_done.released);
    rb_vclock_free(&team->begun.released);
    rb_vclock_free(&team->rounds[0].released);
    rb_vclock_free(&team->rounds[1].released);
    rb_omp_free(team);
}

void rb_omp_begin(const struct rb_omp_region *region) {
    struct rb_omp_team *team = new_team(region, rb_omp_size_for(region));
    if (team->size > 1)
        rb_omp_start_workers(team);
    enter(&team->members[0]);
}

void rb_omp_end(void) {
    struct rb_omp_team *team = rb_omp_team();
    struct rb_omp_task *outer = team->outer;
    bool is_in_league = outer->member->team->region.kind == RB_OMP_LEAGUE;
    bool is_leader = rb_omp_member()->number == 0;
    rb_omp_barrier(team->region.site);
    if (is_leader && team->size > 1)
        rb_omp_release_workers();
    leave(team);
    current = is_leader ? outer : NULL;
    if (is_in_league)
        rb_omp_end();
}

void rb_omp_run(const struct rb_omp_region *region) {
    rb_omp_begin(region);
    region->body(region->argument);
    rb_omp_end();
}

void rb_omp_take_part(struct rb_omp_member *member) {
    rb_acquire(rb_self, &member->team->begun);
    enter(member);
    member->team->region.body(member->team->region.argument);
    rb_omp_end();
}

void rb_omp_check_barrier(struct rb_omp_team *team) {
    if (team->arrived == team->size && team->tasks.unfinished == 0) {
        team->arrived = 0;
        team->round++;
    }
    rb_recheck(rb_object_at(rb_omp_object(team, RB_TEAM_TASKS)));
}

static bool is_open(const struct rb_omp_wait *wait) {
    return wait->task->member->team->round != wait->round;
}

/* Each member arrives at a byte of its own, and waits for all those of the round. So a search need
 * not try the orders in which they arrive, nor those in which they leave. */
void rb_omp_barrier(rb_site site) {
    struct rb_omp_member *member = rb_omp_member();
    struct rb_omp_team *team = member->team;
    if (team->size == 1)
        return;
    struct rb_thread *self = rb_omp_self(site);
    uint32_t round = team->round;
    uintptr_t arrivals = rb_omp_object(team, RB_TEAM_BARRIER) + round % 2 * team->size;
    rb_step(self, RB_OP_WAIT, arrivals + member->number, site);
    rb_spin_changed(self);
    rb_release(self, &team->rounds[round % 2]);
    team->arrived++;
    rb_omp_check_barrier(team);

    rb_omp_await(&(struct rb_omp_wait){.is_over = is_open,
                                       .round = round,
                                       .arrivals = {(const void *)arrivals, team->size, false}},
                 site);
    rb_acquire(self, &team->rounds[round % 2]);
}
