#include "tools/explore/explore.h"

#include "replay/base/deadline.h"
#include "replay/base/text.h"
#include "replay/trace/world.h"
#include "tools/explore/checkpoint.h"
#include "tools/explore/gather.h"
#include "tools/explore/interrupt.h"
#include "tools/explore/relate.h"
#include "tools/explore/workers.h"
#include "tools/report/progress.h"

enum {
    MAX_TIMEOUTS = 3,
    CHECKPOINT_INTERVAL_US = 2 * G_USEC_PER_SEC /* the work that a SIGKILL can undo */
};

struct run {
    const struct rb_search *search;
    struct rb_report *report;
    struct rb_report *earlier; /* of a visit, until the build is known; or NULL */
    struct rb_workers *workers;
    enum rb_rules rules;  /* that the program follows, once its build is known */
    bool has_stale_loads; /* likewise */
    uint64_t end_seed;
    char *checkpoint; /* its path, once the build is known; NULL if the run keeps none */
    gint64 clock_us;  /* when the report's time was last brought up to date */
    gint64 checkpoint_us;
};

static json_t *settings_to_json(const struct rb_search *search, GBytes *input) {
    const struct rb_config *config = &search->config;
    json_t *json = json_pack(
        "{s:I, s:o, s:I, s:I, s:I, s:I, s:I, s:o, s:o, s:o, s:o, s:b, s:b}", "first_seed",
        (json_int_t)search->first_seed, "seeds",
        search->open_ended ? json_null() : json_integer((json_int_t)search->seeds), "block",
        (json_int_t)search->block, "cpus", (json_int_t)config->cpus, "max_events",
        (json_int_t)config->max_events, "max_stall_ns", (json_int_t)config->max_stall_ns,
        "timeout_ns", (json_int_t)config->timeout_ns, "preemptions",
        config->preemptions == UINT32_MAX ? json_null() : json_integer(config->preemptions),
        "ignore", rb_kinds_to_json(search->ignored), "suppressions",
        rb_json_texts(search->suppressions), "near",
        search->near != NULL ? rb_json_hex(rb_plan_hash(search->near)) : json_null(), "tsan",
        search->tsan, "fail_fast", search->fail_fast);
    rb_world_add_json(config->faults, config->is_private, json);
    if (search->is_sequential)
        json_object_set_new(json, "memory_model", json_string("sc"));
    if (input != NULL)
        json_object_set_new(json, "stdin", rb_input_hash_to_json(input));
    /* Any other run's rules follow from its build. */
    if (search->near != NULL && config->rules != RB_RULES_THREADS)
        json_object_set_new(json, "rules", rb_rules_to_json(config->rules));
    return json;
}

static uint64_t count_blocks(uint64_t seeds, uint32_t block) {
    return (seeds + block - 1) / block;
}

/* Shards are runs of whole blocks, the longer ones first. */
static uint64_t start_of_shard(const struct rb_search *search, uint32_t index) {
    uint64_t blocks = count_blocks(search->seeds, search->block);
    uint64_t before = blocks / search->shards * index + MIN(index, blocks % search->shards);
    return search->first_seed + MIN(before * search->block, search->seeds);
}

static uint64_t start_of_block(const struct rb_search *search, uint64_t seed) {
    return seed - (seed - search->first_seed) % search->block;
}

struct rb_report *rb_report_for_search(const struct rb_program *program,
                                       const struct rb_search *search) {
    struct rb_report *report = rb_report_new(rb_program_copy(program), search->config.strategy);
    json_object_update_new(report->settings, settings_to_json(search, program->input));
    report->preemptions = search->config.preemptions;
    report->shard = search->shard;
    report->shards = search->shards;
    report->first_seed = search->one_seed     ? search->seed
                         : search->shards > 0 ? start_of_shard(search, search->shard - 1)
                                              : search->first_seed;
    report->next_seed = report->first_seed;
    return report;
}

static uint64_t end_seed_of(const struct rb_search *search) {
    if (search->one_seed)
        return search->seed + 1;
    if (search->shards > 0)
        return start_of_shard(search, search->shard);
    return search->first_seed +
           MIN(search->seeds, search->visit != NULL ? search->visit->most_schedules : UINT64_MAX);
}

static void bring_up_to_date(struct run *run) {
    gint64 now = g_get_monotonic_time();
    run->report->seconds += (double)(now - run->clock_us) / G_USEC_PER_SEC;
    run->clock_us = now;
}

static void save_checkpoint(struct run *run) {
    rb_workers_add_notes(run->workers, &run->report->notes);
    g_autoptr(GError) error = NULL;
    if (!rb_checkpoint_save(run->report, run->checkpoint, &error))
        rb_texts_insert(
            run->report->notes.warnings,
            "the run's progress could not be saved in --out, so --resume may repeat it");
    run->checkpoint_us = g_get_monotonic_time();
}

/* Does what is due and waits for the workers. Returns false, with the report's ending set, if the
 * run is to stop instead. */
static bool wait_for_workers(struct run *run) {
    bring_up_to_date(run);
    if (run->search->deadline_us != 0 && run->clock_us >= run->search->deadline_us) {
        run->report->ending = RB_ENDING_TIME;
        return false;
    }
    if (run->checkpoint != NULL && run->clock_us - run->checkpoint_us >= CHECKPOINT_INTERVAL_US)
        save_checkpoint(run);
    if (run->search->visit == NULL)
        rb_progress_show(run->report,
                         run->search->open_ended ? 0 : run->end_seed - run->report->first_seed);
    rb_workers_wait(run->workers);
    /* The same signal may have reached the workers, so what they have just said is not trusted. */
    if (rb_interrupted())
        run->report->ending = RB_ENDING_INTERRUPTED;
    return !rb_interrupted();
}

/* Returns once the program's build is known, or false if the run is over. */
static bool await_snapshot(struct run *run, GError **error) {
    const struct rb_session *worker = NULL;
    while ((worker = rb_workers_first_ready(run->workers)) == NULL) {
        struct rb_reply none;
        struct rb_symbols *symbols = NULL;
        if (rb_workers_take(run->workers, &none, &symbols, error) == RB_WORKERS_ERROR ||
            !wait_for_workers(run))
            return false;
    }
    if (!rb_session_check_tsan(worker, run->search->tsan, error))
        return false;
    run->report->build_id = g_strdup(rb_session_build_id(worker));
    run->rules = rb_session_rules(worker);
    /* A load that an unseen fence keeps from being stale would be a false report. */
    run->has_stale_loads = !run->search->is_sequential && !rb_session_hides_atomics(worker);
    return true;
}

/* Takes over `saved`, which has the same seeds and build as the report in hand. */
static void go_on_from(struct run *run, struct rb_report *saved) {
    rb_program_free(saved->program);
    saved->program = rb_program_copy(run->report->program);
    saved->seconds += run->report->seconds;
    saved->ending = RB_ENDING_FINISHED;
    rb_report_free(run->report);
    run->report = saved;
}

static bool take_up_earlier_work(struct run *run, GError **error) {
    if (run->earlier != NULL && g_strcmp0(run->earlier->build_id, run->report->build_id) == 0)
        go_on_from(run, g_steal_pointer(&run->earlier));
    if (run->search->one_seed || run->search->visit != NULL)
        return true;
    g_autofree char *path = rb_checkpoint_path(run->report, run->search->out);
    if (run->search->resume && g_file_test(path, G_FILE_TEST_EXISTS)) {
        struct rb_report *saved = rb_checkpoint_load(run->report, path, error);
        if (saved == NULL)
            return false;
        go_on_from(run, saved);
    }
    run->checkpoint = g_steal_pointer(&path);
    return true;
}

/* A visit that ends before the program has started must not lose what earlier ones found. */
static void keep_earlier_work(struct run *run) {
    enum rb_ending ending = run->report->ending;
    if (run->earlier != NULL && run->earlier->schedules > 0)
        go_on_from(run, g_steal_pointer(&run->earlier));
    run->report->ending = ending;
}

/* Sets the report's ending and returns true if no schedule should follow the one just counted. */
static bool ends_here(struct run *run) {
    struct rb_report *report = run->report;
    if (run->search->fail_fast && report->failing > 0)
        report->ending = RB_ENDING_FAIL_FAST;
    else if (report->by_kind[RB_TIMEOUT] >= MAX_TIMEOUTS ||
             (report->cut >= MAX_TIMEOUTS && 2 * report->cut > report->schedules))
        report->ending = RB_ENDING_TIMEOUTS;
    else if (rb_interrupted() && report->next_seed < run->end_seed)
        report->ending = RB_ENDING_INTERRUPTED;
    const struct rb_visit *visit = run->search->visit;
    return report->ending != RB_ENDING_FINISHED ||
           (visit != NULL && report->events >= visit->most_events);
}

static void run_seeds(struct run *run, GError **error) {
    const struct rb_search *search = run->search;
    struct rb_report *report = run->report;
    if (report->next_seed >= run->end_seed || (report->schedules > 0 && ends_here(run)))
        return;
    bool wants_output = search->one_seed || (search->visit != NULL && report->schedules == 0);
    /* A block learns as it goes, so one that is entered halfway runs again from its start. */
    rb_workers_assign(
        run->workers, start_of_block(search, report->next_seed), run->end_seed, search->block,
        (wants_output ? RB_SEND_PLAN : 0) | (run->has_stale_loads ? RB_STALE_LOADS : 0));
    RB_OWNED(rb_gatherer) gatherer = rb_gatherer_new(search, report, run->rules);
    for (bool going = true; going && !report->complete;) {
        struct rb_reply reply;
        struct rb_symbols *symbols = NULL;
        enum rb_workers_state state = rb_workers_take(run->workers, &reply, &symbols, error);
        if (state == RB_WORKERS_REPLY)
            going =
                rb_gather(gatherer, &reply, symbols, error) &&
                (reply.type != RB_REPLY_SCHEDULE || (report->skipped == NULL && !ends_here(run)));
        else
            going = state == RB_WORKERS_WAITING && wait_for_workers(run);
    }
}

static void settle_checkpoint(struct run *run) {
    enum rb_ending ending = run->report->ending;
    if (ending == RB_ENDING_TIME || ending == RB_ENDING_INTERRUPTED)
        save_checkpoint(run);
    else if (ending != RB_ENDING_ERROR) /* the last one saved may still be of use */
        rb_checkpoint_remove(run->checkpoint);
}

static struct rb_config config_of_workers(const struct rb_search *search) {
    struct rb_config config = search->config;
    if (search->visit != NULL && search->visit->cut_after_ns != 0) {
        config.timeout_ns = search->visit->cut_after_ns;
        config.bounds = RB_BOUNDS_CUT_ALL;
    }
    return config;
}

void rb_allow_overtime(const struct rb_search *search) {
    enum { OVERTIME_PART = 20, LEAST_OVERTIME_US = 500000 };
    int64_t left_us = MAX(search->deadline_us - g_get_monotonic_time(), 0);
    if (search->deadline_us != 0)
        rb_run_out_of_time_at(search->deadline_us + left_us / OVERTIME_PART + LEAST_OVERTIME_US);
}

struct rb_report *rb_run_search(const struct rb_program *program, const struct rb_search *search) {
    rb_allow_overtime(search);
    return rb_run_visit(program, search, NULL);
}

struct rb_report *rb_run_visit(const struct rb_program *program, const struct rb_search *search,
                               struct rb_report *earlier) {
    struct run run = {.search = search,
                      .report = rb_report_for_search(program, search),
                      .earlier = earlier,
                      .end_seed = end_seed_of(search),
                      .clock_us = g_get_monotonic_time()};
    run.checkpoint_us = run.clock_us;
    rb_watch_interrupts();
    rb_hurry_at(search->deadline_us ?: INT64_MAX);

    g_autoptr(GError) error = NULL;
    uint64_t blocks = count_blocks(run.end_seed - run.report->first_seed, search->block);
    unsigned jobs = (unsigned)CLAMP(blocks, 1, MIN(search->jobs, rb_most_sessions()));
    struct rb_config config = config_of_workers(search);
    run.workers = rb_workers_start(program, &config, search->near, jobs, &error);
    if (run.workers != NULL && await_snapshot(&run, &error) && take_up_earlier_work(&run, &error))
        run_seeds(&run, &error);
    else
        keep_earlier_work(&run);

    if (error != NULL) {
        run.report->ending = RB_ENDING_ERROR;
        run.report->error = g_strdup(error->message);
    }
    if (run.report->first_seed == run.end_seed)
        rb_texts_insert(run.report->notes.warnings,
                        "there are more shards than blocks, so some have no seeds; lower --block");
    if (run.workers != NULL)
        rb_workers_add_notes(run.workers, &run.report->notes);
    rb_report_drop_outdone_warnings(run.report);
    rb_relate_findings(run.report, search);
    bring_up_to_date(&run);
    if (run.checkpoint != NULL)
        settle_checkpoint(&run);
    rb_workers_free(run.workers);
    rb_progress_clear();
    g_free(run.checkpoint);
    rb_report_free(run.earlier);
    return run.report;
}
