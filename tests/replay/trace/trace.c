#include "replay/trace/trace.h"
#include "replay/trace/world.h"
#include "tests/replay/random_bytes.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

static struct rb_trace *random_trace(GRand *random) {
    g_autofree char *argument = random_bytes(random);
    g_autofree char *directory = random_bytes(random);
    struct rb_program program = {.argv = (char *[]){(char *)"/bin/test", argument, NULL},
                                 .directory = directory};
    struct rb_config config = rb_default_config();
    struct rb_trace *trace = rb_trace_new(&program, &config);
    for (int i = g_rand_int_range(random, 0, 10); i > 0; i--) {
        struct rb_run run = {g_rand_int(random) % RB_MAX_THREADS, g_rand_int(random) >> 4,
                             g_rand_int(random), g_rand_int(random) % 4};
        struct rb_choice choice = {run.thread, g_rand_int(random) % RB_CHOICE_COUNT,
                                   g_rand_int(random), g_rand_int(random)};
        g_array_append_val(trace->plan->runs, run);
        g_array_append_val(trace->plan->choices, choice);
    }
    return trace;
}

static char *text_of(const struct rb_trace *trace) {
    g_autoptr(json_t) json = rb_trace_to_json(trace);
    return json_dumps(json, 0);
}

Test(trace, any_command_and_decisions_are_read_back_exactly) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 500; round++) {
        RB_OWNED(rb_trace) trace = random_trace(random);
        g_autofree char *text = text_of(trace);
        RB_OWNED(rb_trace) again = rb_trace_parse(text, strlen(text), "t", NULL);
        cr_assert_not_null(again, "%s", text);
        cr_assert_str_eq(again->program->argv[1], trace->program->argv[1]);
        cr_assert_str_eq(again->program->directory, trace->program->directory);
        cr_assert_eq(rb_plan_hash(again->plan), rb_plan_hash(trace->plan));
    }
}

/* Commas would count as values if they were written as they are. */
Test(trace, the_largest_input_is_read_back_exactly) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    RB_OWNED(rb_trace) trace = random_trace(random);
    size_t size = (size_t)RB_MAX_INPUT_MIB << 20;
    trace->program->input = g_bytes_new_take(g_strnfill(size, ','), size);
    g_autofree char *text = text_of(trace);
    RB_OWNED(rb_trace) again = rb_trace_parse(text, strlen(text), "t", NULL);
    cr_assert(again != NULL && g_bytes_equal(again->program->input, trace->program->input));
}

Test(trace, settings_that_cannot_be_honoured_are_refused) {
    static const char *const wrong[] = {"{\"rules\": \"newer\"}", "{\"faults\": [\"disk\"]}",
                                        "{\"private\": 1}", "{\"stdin\": \"text\"}",
                                        "{\"stdin\": {\"base64\": \"YQ!B\"}}"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    RB_OWNED(rb_trace) trace = random_trace(random);
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        g_autoptr(json_t) json = rb_trace_to_json(trace);
        json_object_update_new(json_object_get(json, "settings"), json_loads(wrong[i], 0, NULL));
        g_autofree char *text = json_dumps(json, 0);
        cr_assert_null(rb_trace_parse(text, strlen(text), "t", NULL), "took %s", wrong[i]);
    }
}

Test(trace, every_truncation_is_bad_input) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    RB_OWNED(rb_trace) trace = random_trace(random);
    g_autofree char *text = text_of(trace);
    for (size_t size = 0; size < strlen(text); size++) {
        g_autoptr(GError) error = NULL;
        cr_assert_null(rb_trace_parse(text, size, "t", &error));
        cr_assert_eq(error->code, RB_STATUS_BAD_INPUT);
    }
}

Test(trace, decisions_past_the_limits_are_refused) {
    static const char *const wrong[][2] = {
        {"65535:1:0", ""},  {"0:4294967296:0", ""}, {"0:4294967295:0 1:1:0", ""},
        {"0:1", ""},        {"0:-1:0", ""},         {"0:1ps:0", ""},
        {"", "0:luck:0:1"}, {"", "0:random:0"}};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        g_autoptr(json_t) json =
            json_pack("{s:s, s:s}", "runs", wrong[i][0], "choices", wrong[i][1]);
        struct rb_reader reader = {0};
        rb_plan_free(rb_plan_from_json(&reader, json));
        cr_assert_not_null(reader.bad_field, "took %s %s", wrong[i][0], wrong[i][1]);
    }
}

Test(trace, too_many_values_are_refused_before_they_are_parsed) {
    g_autofree char *text = g_strnfill(RB_MAX_JSON_VALUES + 1, ',');
    g_autoptr(GError) error = NULL;
    cr_assert_null(rb_trace_parse(text, strlen(text), "t", &error));
    cr_assert_not_null(strstr(error->message, "the limit"));
}
