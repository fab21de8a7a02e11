#include "tools/cli/search_options.h"

#include "replay/base/file.h"
#include "replay/base/text.h"
#include "replay/trace/suppressions.h"
#include "replay/trace/world.h"
#include "tools/cli/catalogue.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SEEDS = 1000, DEFAULT_BLOCK = 250, MAX_JOBS = 256 };

/* Many tests sleep for 100 ms to wait for a thread. */
enum { SUITE_MAX_STALL_NS = 50000000 };

enum key {
    SEEDS = 0x100,
    FIRST_SEED,
    BLOCK,
    SEED,
    SAVE,
    TIME,
    FAIL_FAST,
    SCHEDULER,
    PREEMPTIONS,
    NEAR,
    TIMEOUT,
    MAX_EVENTS,
    MAX_STALL,
    CPUS,
    PRIVATE,
    STDIN,
    FAULTS,
    MEMORY_MODEL,
    TSAN,
    RR,
    RR_DIR,
    IGNORE,
    SUPPRESSIONS,
    JOBS,
    SHARD,
    RESUME,
    CARRIER,
    ISOLATION,
    OUT
};

static const struct argp_option table[] = {
    {.doc = "Which schedules:", .group = 1},
    {"seeds", SEEDS, "N", 0, "how many schedules (1000; with --time, no limit)", 1},
    {"first-seed", FIRST_SEED, "N", 0, "where the seeds and the first block start (1)", 1},
    {"block", BLOCK, "N", 0, "seeds that learn from each other (250)", 1},
    {"seed", SEED, "N", 0, "only that schedule, as it runs among the others", 1},
    {"save", SAVE, "FILE", 0, "with --seed: write its trace there, even if it passes", 1},
    {"time", TIME, "TIME", 0, "stop after that long, as in 30s or 5m", 1},
    {"fail-fast", FAIL_FAST, NULL, 0, "stop at the first failing seed", 1},
    {"scheduler", SCHEDULER, "NAME", 0, "one from 'racebench list', or a plug-in's path (auto)", 1},
    {"preemptions", PREEMPTIONS, "N", 0, "for exhaustive: at most that many a schedule", 1},
    {"near", NEAR, "TRACE", 0, "spend the seeds around that trace's schedule", 1},
    {.doc = "Within one schedule:", .group = 2},
    {"timeout", TIMEOUT, "TIME", 0, "real time that it may take; 0 for no limit (10s)", 2},
    {"max-events", MAX_EVENTS, "N", 0, "events that it may have (1000000000)", 2},
    {"max-stall", MAX_STALL, "TIME", 0, "how far the clock may jump while threads could run (1s)",
     2},
    {"cpus", CPUS, "N", 0, "processors that the program is told of (4)", 2},
    {"private", PRIVATE, NULL, 0, "give it its own view of the files, and its own loopback ports",
     2},
    {"stdin", STDIN, "FILE", 0, "what it reads as standard input; - is racebench's own (nothing)",
     2},
    {"faults", FAULTS, "LIST", 0, "calls that may fail, from thread and alloc (none)", 2},
    {"memory-model", MEMORY_MODEL, "NAME", 0, "c11, in which a load may miss a store, or sc (c11)",
     2},
    {.doc = "What counts:", .group = 3},
    {"tsan", TSAN, NULL, 0, "run under clang's own ThreadSanitizer", 3},
    {"ignore", IGNORE, "KIND", 0, "do not count that kind of finding; may be repeated", 3},
    {"suppressions", SUPPRESSIONS, "FILE", 0, "hide the races that it names; may be repeated", 3},
    {.doc = "How to run:", .group = 4},
    {"jobs", JOBS, "N", 0, "worker processes (the usable cores)", 4},
    {"shard", SHARD, "I/N", 0, "only the Ith of N parts, from 1; 'racebench merge' joins them", 4},
    {"resume", RESUME, NULL, 0, "go on where the same command stopped, if it did", 4},
    {"carrier", CARRIER, "NAME", 0, "fiber or baton (chosen automatically)", 4},
    {"isolation", ISOLATION, "NAME", 0, "fork or restore (chosen automatically)", 4},
    {"rr", RR, NULL, 0, "with --scheduler threads: record with rr until a run fails, and keep it",
     4},
    {"rr-dir", RR_DIR, "DIR", 0, "as --rr, and keep it there (a new folder in --out)", 4},
    {"out", OUT, "DIR", 0, "where traces go (racebench-out)", 4},
    {0},
};

static bool given(const struct rb_search_options *options, enum key key) {
    return options->given >> (key - SEEDS) & 1;
}

static const char *name_of(enum key key) {
    const struct argp_option *option = table;
    while (option->key != (int)key)
        option++;
    return option->name;
}

static void exit_on(const GError *error) {
    if (error != NULL)
        rb_usage_error("%s", error->message);
}

static void set_defaults(struct rb_search_options *options) {
    cpu_set_t usable;
    int cores = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : MAX_JOBS;
    options->suppressions = rb_texts_new();
    options->search = (struct rb_search){.config = rb_default_config(),
                                         .first_seed = 1,
                                         .seeds = DEFAULT_SEEDS,
                                         .block = DEFAULT_BLOCK,
                                         .jobs = (unsigned)MIN(cores, MAX_JOBS),
                                         .suppressions = options->suppressions,
                                         .out = "racebench-out"};
    if (options->is_for_suite) {
        options->search.config.is_private = true;
        options->search.config.max_stall_ns = SUITE_MAX_STALL_NS;
    }
}

static void parse_scheduler(const char *text, struct rb_config *config) {
    g_autofree char *plugin = strchr(text, '/') != NULL ? realpath(text, NULL) : NULL;
    if (strchr(text, '/') != NULL && plugin == NULL)
        rb_usage_error("cannot load the plug-in %s: %s", text, g_strerror(errno));
    if (plugin == NULL && !rb_is_scheduler(text))
        rb_usage_error("'%s' is not a scheduler; 'racebench list' names them, and a plug-in's path "
                       "needs a '/', as in ./%s",
                       text, text);
    if (g_strlcpy(config->strategy, plugin != NULL ? plugin : text, sizeof config->strategy) >=
        sizeof config->strategy)
        rb_usage_error("a plug-in's path must be shorter than %zu bytes; move %s",
                       sizeof config->strategy, text);
}

static void parse_shard(const char *text, struct rb_search *search) {
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);
    guint64 index = 0;
    guint64 count = 0;
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(parts[1], 10, 1, RB_MAX_SHARDS, &count, NULL) ||
        !g_ascii_string_to_unsigned(parts[0], 10, 1, count, &index, NULL))
        rb_usage_error("--shard needs I/N, with I from 1 to N and N at most %d, not '%s'",
                       RB_MAX_SHARDS, text);
    search->shard = (uint32_t)index;
    search->shards = (uint32_t)count;
}

static uint32_t parse_kind(const char *text) {
    enum rb_kind kind = RB_DATA_RACE;
    if (!rb_kind_parse(text, &kind))
        rb_usage_error("'%s' is not a kind of finding; the kinds are %s", text,
                       rb_kinds_text(RB_ALL_KINDS));
    return RB_KIND_BIT(kind);
}

static uint32_t parse_faults(const char *text) {
    char **names = g_strsplit(text, ",", 0);
    uint32_t faults = 0;
    bool all_known = *names != NULL;
    for (char **name = names; *name != NULL; name++) {
        all_known &= rb_fault_named(*name) != 0;
        faults |= rb_fault_named(*name);
    }
    g_strfreev(names);
    if (!all_known)
        rb_usage_error("--faults needs thread, alloc or thread,alloc, not '%s'", text);
    return faults;
}

static bool names_sequential_model(const char *text) {
    if (strcmp(text, "sc") != 0 && strcmp(text, "c11") != 0)
        rb_usage_error("--memory-model needs c11 or sc, not '%s'", text);
    return strcmp(text, "sc") == 0;
}

static void refuse(const struct rb_search_options *options, enum key key, const char *with) {
    if (given(options, key))
        rb_usage_error("--%s cannot be used with %s; leave one out", name_of(key), with);
}

static void check_combinations(const struct rb_search_options *options) {
    const struct rb_search *search = &options->search;
    const char *strategy = search->config.strategy;
    if (given(options, SAVE) && !search->one_seed)
        rb_usage_error("--save writes the trace of one schedule; say which with --seed");
    if (search->one_seed) {
        refuse(options, SHARD, "--seed, which runs one schedule");
        refuse(options, RESUME, "--seed, which runs one schedule");
    }
    if (search->one_seed && search->seed < search->first_seed)
        rb_usage_error("--seed %" PRIu64 " lies before the first seed, %" PRIu64
                       "; give the --first-seed of the run that it comes from",
                       search->seed, search->first_seed);
    if (strcmp(strategy, "threads") == 0) {
        refuse(options, SAVE, "--scheduler threads, which has no traces");
        refuse(options, NEAR, "--scheduler threads, which follows no trace");
        refuse(options, PRIVATE, "--scheduler threads, which leaves files to the system");
        refuse(options, FAULTS, "--scheduler threads, which makes no decisions");
        refuse(options, MEMORY_MODEL, "--scheduler threads, which leaves atomics to the processor");
    }
    if (search->config.faults & RB_FAULT_ALLOCATION)
        refuse(options, TSAN, "--faults alloc, since ThreadSanitizer has its own allocator");
    if (given(options, MEMORY_MODEL) && !search->is_sequential)
        refuse(options, TSAN,
               "--memory-model c11, since ThreadSanitizer performs each atomic itself");
    if (options->rr && strcmp(strategy, "threads") != 0)
        rb_usage_error("--rr needs --scheduler threads; to record a chosen schedule, use "
                       "'racebench replay TRACE --rr'");
    for (const enum key *key = (const enum key[]){SEED, SHARD, RESUME, 0}; options->rr && *key;
         key++)
        refuse(options, *key, "--rr");
    if (strcmp(strategy, "exhaustive") == 0) {
        if (!options->is_for_suite)
            refuse(options, SHARD, "--scheduler exhaustive, which is one search");
        refuse(options, BLOCK, "--scheduler exhaustive, which is one search");
        refuse(options, NEAR, "--scheduler exhaustive, which tries every schedule");
    } else if (given(options, PREEMPTIONS) && strchr(strategy, '/') == NULL) {
        rb_usage_error("--preemptions bounds --scheduler exhaustive or a plug-in, not %s",
                       strategy);
    }
}

static void settle_seeds(struct rb_search_options *options) {
    struct rb_search *search = &options->search;
    uint64_t most = RB_MAX_JSON_INTEGER - search->first_seed;
    if (strcmp(search->config.strategy, "exhaustive") == 0) {
        search->block = UINT32_MAX;
        most = MIN(most, search->block);
    }
    search->open_ended = options->time_ns != 0 && !given(options, SEEDS);
    if (search->open_ended)
        search->seeds = most;
    if (search->seeds > most || (search->one_seed && search->seed - search->first_seed >= most))
        rb_usage_error(
            "this search can have at most %" PRIu64 " seeds; lower --seeds or --first-seed", most);
}

/* A schedule means the same only under the settings that it was recorded with. */
static void load_near(struct rb_search_options *options) {
    GError *error = NULL;
    options->near = rb_trace_load(options->near_path, &error);
    exit_on(error);
    struct rb_config *config = &options->search.config;
    if (!given(options, CPUS))
        config->cpus = options->near->cpus;
    if (!given(options, MAX_STALL))
        config->max_stall_ns = options->near->max_stall_ns;
    if (!given(options, MAX_EVENTS))
        config->max_events = options->near->max_events;
    if (!given(options, FAULTS))
        config->faults = options->near->faults;
    if (!given(options, STDIN) && options->near->program->input != NULL)
        options->input = g_bytes_ref(options->near->program->input);
    config->is_private |= options->near->is_private;
    config->rules = options->near->rules;
}

static void settle_suite(struct rb_search_options *options) {
    struct rb_config *config = &options->search.config;
    refuse(options, NEAR, "test, since a trace is of one program");
    refuse(options, RR, "test");
    refuse(options, RR_DIR, "test");
    config->is_private &= strcmp(config->strategy, "threads") != 0;
    config->bounds = RB_BOUNDS_CUT | (given(options, TIMEOUT) ? 0 : RB_BOUNDS_IGNORE_LOAD);
}

static void finish(struct rb_search_options *options) {
    struct rb_search *search = &options->search;
    if (options->is_for_suite)
        settle_suite(options);
    check_combinations(options);
    settle_seeds(options);
    if (options->near_path != NULL)
        load_near(options);
    search->config.races_by_context = options->suppressions->len > 0;
    if (strcmp(search->config.strategy, "threads") == 0)
        search->config.output = RB_OUTPUT_CAPTURE; /* there is no replay to get it from */
    GError *error = NULL;
    if (*search->out == '\0')
        rb_usage_error("--out needs the name of a folder");
    if (rb_check_writable_folder(search->out, "--out", &error) && search->save != NULL)
        rb_check_writable_file(search->save, "--save", &error);
    exit_on(error);
    if (options->input_path != NULL)
        options->input =
            rb_read_exactly(options->input_path, "--stdin file", RB_MAX_INPUT_MIB, &error);
    exit_on(error);
}

static void parse_option(enum key key, const char *text, struct rb_search_options *options) {
    struct rb_search *search = &options->search;
    struct rb_config *config = &search->config;
    g_autofree char *option = g_strconcat("--", name_of(key), NULL);
    GError *error = NULL;
    switch (key) {
    case SEEDS:
        search->seeds = rb_option_number(option, text, 1, RB_MAX_JSON_INTEGER);
        break;
    case FIRST_SEED:
        search->first_seed = rb_option_number(option, text, 0, RB_MAX_JSON_INTEGER - 1);
        break;
    case BLOCK:
        search->block = (uint32_t)rb_option_number(option, text, 1, UINT32_MAX);
        break;
    case SEED:
        search->seed = rb_option_number(option, text, 0, RB_MAX_JSON_INTEGER - 1);
        search->one_seed = true;
        break;
    case SAVE:
        search->save = text;
        break;
    case TIME:
        options->time_ns = rb_option_duration_ns(option, text);
        if (options->time_ns == 0)
            rb_usage_error("--time needs more than 0; leave it out for no limit");
        break;
    case FAIL_FAST:
        search->fail_fast = true;
        break;
    case SCHEDULER:
        parse_scheduler(text, config);
        break;
    case PREEMPTIONS:
        config->preemptions = (uint32_t)rb_option_number(option, text, 0, UINT32_MAX - 1);
        break;
    case NEAR:
        options->near_path = text;
        break;
    case TIMEOUT:
        config->timeout_ns = rb_option_duration_ns(option, text);
        break;
    case MAX_EVENTS:
        config->max_events = (uint32_t)rb_option_number(option, text, 1, RB_MAX_EVENTS);
        break;
    case MAX_STALL:
        config->max_stall_ns = rb_option_duration_ns(option, text);
        break;
    case CPUS:
        config->cpus = (uint32_t)rb_option_number(option, text, 1, RB_MAX_CPUS);
        break;
    case PRIVATE:
        config->is_private = true;
        break;
    case STDIN:
        options->input_path = text;
        break;
    case FAULTS:
        config->faults |= parse_faults(text);
        break;
    case MEMORY_MODEL:
        search->is_sequential = names_sequential_model(text);
        break;
    case TSAN:
        search->tsan = true;
        break;
    case RR:
        options->rr = true;
        break;
    case RR_DIR:
        options->rr = true;
        options->rr_folder = text;
        break;
    case IGNORE:
        search->ignored |= parse_kind(text);
        break;
    case SUPPRESSIONS:
        rb_suppressions_load(text, options->suppressions, &error);
        exit_on(error);
        break;
    case JOBS:
        search->jobs = (unsigned)rb_option_number(option, text, 1, MAX_JOBS);
        break;
    case SHARD:
        parse_shard(text, search);
        break;
    case RESUME:
        search->resume = true;
        break;
    case CARRIER:
        config->carrier = rb_option_carrier(text);
        break;
    case ISOLATION:
        config->isolation = rb_option_isolation(text);
        break;
    case OUT:
        search->out = text;
        break;
    }
    options->given |= UINT32_C(1) << (key - SEEDS);
}

static error_t parse(int key, char *text, struct argp_state *state) {
    if (key == ARGP_KEY_INIT)
        set_defaults(state->input);
    else if (key == ARGP_KEY_END)
        finish(state->input);
    else if (key >= SEEDS && key <= OUT)
        parse_option(key, text, state->input);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

const struct argp rb_search_argp = {.options = table, .parser = parse};

void rb_search_options_clear(struct rb_search_options *options) {
    g_ptr_array_unref(options->suppressions);
    rb_trace_free(options->near);
    g_bytes_unref(options->input);
}

bool rb_search_options_have_budget(const struct rb_search_options *options) {
    return given(options, SEEDS) || given(options, TIME);
}
