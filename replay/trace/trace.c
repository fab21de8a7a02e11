#include "replay/trace/trace.h"

#include "replay/base/text.h"
#include "replay/trace/kind.h"
#include "replay/trace/world.h"

#include <inttypes.h>
#include <string.h>

struct rb_config rb_default_config(void) {
    return (struct rb_config){.version = RB_CONFIG_VERSION,
                              .output = RB_OUTPUT_DISCARD,
                              .cpus = 4,
                              .max_events = 1000000000,
                              .max_stall_ns = UINT64_C(1000000000),
                              .timeout_ns = UINT64_C(10000000000),
                              .preemptions = UINT32_MAX,
                              .strategy = "auto",
                              .rules = RB_RULES_WORLD};
}

struct rb_trace *rb_trace_new(const struct rb_program *program, const struct rb_config *config) {
    struct rb_trace *trace = g_new(struct rb_trace, 1);
    *trace = (struct rb_trace){.program = rb_program_copy(program),
                               .build_id = g_strdup(""),
                               .scheduler = g_strdup(config->strategy),
                               .cpus = config->cpus,
                               .max_events = config->max_events,
                               .max_stall_ns = config->max_stall_ns,
                               .timeout_ns = config->timeout_ns,
                               .rules = config->rules,
                               .faults = config->faults,
                               .is_private = config->is_private != 0,
                               .suppressions = rb_texts_new(),
                               .plan = rb_plan_new(),
                               .anchors = rb_anchors_new(),
                               .output = g_strdup("")};
    return trace;
}

void rb_trace_free(struct rb_trace *trace) {
    if (trace == NULL)
        return;
    rb_program_free(trace->program);
    g_free(trace->build_id);
    g_free(trace->scheduler);
    g_ptr_array_unref(trace->suppressions);
    rb_plan_free(trace->plan);
    g_array_unref(trace->anchors);
    rb_finding_free(trace->finding);
    g_free(trace->output);
    g_free(trace);
}

void rb_trace_cut(struct rb_trace *trace, uint32_t last_event) {
    RB_OWNED(rb_full_plan) whole = trace->plan;
    trace->plan = rb_plan_prefix(whole, last_event);
    if (trace->plan->runs->len > 0)
        rb_run_at(trace->plan, trace->plan->runs->len - 1)->checksum = 0;
    trace->max_events = MAX(last_event, 1);
    trace->timeout_ns *= 4; /* the schedule may have used all of it to come that far */
    trace->is_cut = true;
}

struct rb_config rb_trace_config(const struct rb_trace *trace) {
    struct rb_config config = rb_default_config();
    config.output = RB_OUTPUT_CAPTURE;
    config.cpus = trace->cpus;
    config.max_events = trace->max_events;
    config.max_stall_ns = trace->max_stall_ns;
    config.timeout_ns = trace->timeout_ns;
    config.rules = trace->rules;
    config.faults = trace->faults;
    config.is_private = trace->is_private;
    config.bounds = trace->is_cut ? RB_BOUNDS_CUT_ALL : 0;
    config.races_by_context = trace->suppressions->len > 0;
    return config;
}

static json_t *settings_to_json(const struct rb_trace *trace) {
    json_t *json =
        json_pack("{s:I, s:I, s:I, s:I, s:o, s:o, s:o}", "cpus", (json_int_t)trace->cpus,
                  "max_events", (json_int_t)trace->max_events, "max_stall_ns",
                  (json_int_t)trace->max_stall_ns, "timeout_ns", (json_int_t)trace->timeout_ns,
                  "ignore", rb_kinds_to_json(trace->ignored), "suppressions",
                  rb_json_texts(trace->suppressions), "rules", rb_rules_to_json(trace->rules));
    rb_world_add_json(trace->faults, trace->is_private, json);
    if (trace->is_cut)
        json_object_set_new(json, "cut", json_true());
    if (trace->program->input != NULL)
        json_object_set_new(json, "stdin", rb_input_to_json(trace->program->input));
    return json;
}

json_t *rb_trace_to_json(const struct rb_trace *trace) {
    json_t *json = json_pack("{s:i, s:s}", "format", RB_FORMAT, "type", "trace");
    rb_program_add_json(trace->program, json);
    json_object_update_new(json, json_pack("{s:o, s:b, s:o, s:I}", "build_id",
                                           rb_json_text(trace->build_id), "tsan", trace->tsan,
                                           "scheduler", rb_json_text(trace->scheduler), "seed",
                                           (json_int_t)trace->seed));
    json_object_set_new(json, "settings", settings_to_json(trace));
    json_object_set_new(json, "finding",
                        trace->finding != NULL ? rb_finding_to_json(trace->finding) : json_null());
    json_object_set_new(json, "output", rb_json_text(trace->output));
    json_object_set_new(json, "decisions", rb_plan_to_json(trace->plan));
    if (trace->anchors->len > 0)
        json_object_set_new(json, "landmarks", rb_anchors_to_json(trace->anchors));
    return json;
}

static void read_settings(struct rb_reader *reader, const json_t *json, struct rb_trace *trace) {
    trace->cpus = rb_read_u32(reader, json, "cpus");
    if (trace->cpus < 1 || trace->cpus > RB_MAX_CPUS)
        rb_reader_reject(reader, "cpus");
    trace->max_events = rb_read_u32(reader, json, "max_events");
    if (trace->max_events < 1 || trace->max_events > RB_MAX_EVENTS)
        rb_reader_reject(reader, "max_events");
    trace->max_stall_ns = rb_read_u64(reader, json, "max_stall_ns");
    trace->timeout_ns = rb_read_u64(reader, json, "timeout_ns");
    trace->ignored = rb_read_kinds(reader, json, "ignore");
    trace->suppressions = rb_texts_new();
    rb_read_texts(reader, json, "suppressions", trace->suppressions);
    trace->rules = rb_read_rules(reader, json);
    trace->faults = rb_read_faults(reader, json);
    trace->is_private = rb_json_has(json, "private") && rb_read_bool(reader, json, "private");
    trace->is_cut = rb_json_has(json, "cut") && rb_read_bool(reader, json, "cut");
    trace->program->input = rb_read_input(reader, json);
}

static struct rb_trace *trace_from_json(const json_t *json, const char *path, GError **error) {
    if (json_object_get(json, "findings") != NULL || json_object_get(json, "variants") != NULL ||
        json_object_get(json, "tests") != NULL) {
        rb_fail(error, RB_STATUS_BAD_INPUT,
                "%s is a report, not a trace; each of its findings names a \"trace\"", path);
        return NULL;
    }
    struct rb_reader reader = {0};
    if (strcmp(rb_read_text(&reader, json, "type"), "trace") != 0)
        rb_reader_reject(&reader, "type");
    struct rb_trace *trace = g_new0(struct rb_trace, 1);
    trace->program = rb_program_from_json(&reader, json);
    trace->build_id = g_strdup(rb_read_text(&reader, json, "build_id"));
    trace->tsan = rb_read_bool(&reader, json, "tsan");
    trace->scheduler = g_strdup(rb_read_text(&reader, json, "scheduler"));
    trace->seed = rb_read_u64(&reader, json, "seed");
    read_settings(&reader, rb_read_object(&reader, json, "settings"), trace);
    if (rb_json_has(json, "finding"))
        trace->finding = rb_finding_from_json(&reader, rb_read_object(&reader, json, "finding"));
    trace->output = g_strdup(rb_read_text(&reader, json, "output"));
    trace->plan = rb_plan_from_json(&reader, rb_read_object(&reader, json, "decisions"));
    trace->anchors = rb_read_anchors(&reader, json, "landmarks", trace->plan->runs->len);
    if (rb_reader_check(&reader, path, "trace", error))
        return trace;
    rb_trace_free(trace);
    return NULL;
}

struct rb_trace *rb_trace_copy(const struct rb_trace *trace) {
    g_autoptr(json_t) json = rb_trace_to_json(trace);
    return trace_from_json(json, "", NULL);
}

struct rb_trace *rb_trace_parse(const char *text, size_t size, const char *path, GError **error) {
    g_autoptr(json_t) json = rb_json_parse(text, size, path, "trace", error);
    return json != NULL ? trace_from_json(json, path, error) : NULL;
}

struct rb_trace *rb_trace_load(const char *path, GError **error) {
    g_autoptr(json_t) json = rb_json_load(path, "trace", error);
    return json != NULL ? trace_from_json(json, path, error) : NULL;
}

bool rb_trace_save(const struct rb_trace *trace, const char *path, GError **error) {
    g_autoptr(json_t) json = rb_trace_to_json(trace);
    return rb_json_save(json, path, error);
}

char *rb_trace_file_name(const struct rb_trace *trace) {
    /* What a program prints may differ between runs of one schedule, as its process id does. */
    g_autoptr(json_t) json = rb_trace_to_json(trace);
    json_object_del(json, "output");
    json_object_del(json, "landmarks");
    if (trace->rules == RB_RULES_THREADS) /* it is the same trace as one that names none */
        json_object_del(json_object_get(json, "settings"), "rules");
    json_object_set_new(json, "finding",
                        rb_json_hex(trace->finding != NULL ? trace->finding->key : 0));
    if (trace->program->scenario != NULL) {
        json_object_del(json, "command");
        json_object_del(json, "directory");
    }
    g_autofree char *label = rb_program_label(trace->program);
    return g_strdup_printf("%s-%s-%08" PRIx32 ".trace.json", label,
                           trace->finding != NULL ? rb_kind_name(trace->finding->kind) : "pass",
                           (uint32_t)rb_json_hash(json));
}
