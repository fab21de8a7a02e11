#include "replay/message.h"
#include "replay/suppressions.h"
#include "replay/text.h"
#include "replay/trace.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

/* Up to seven bytes, none of them NUL. The caller frees them. */
static char *random_bytes(GRand *random) {
    char *bytes = g_malloc0(8);
    for (int i = g_rand_int_range(random, 0, 8); i-- > 0;)
        bytes[i] = (char)g_rand_int_range(random, 1, 256);
    return bytes;
}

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
        g_array_append_val(trace->decisions->runs, run);
        g_array_append_val(trace->decisions->choices, choice);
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
        cr_assert_eq(rb_decisions_hash(again->decisions), rb_decisions_hash(trace->decisions));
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
        rb_decisions_free(rb_decisions_from_json(&reader, json));
        cr_assert_not_null(reader.bad_field, "took %s %s", wrong[i][0], wrong[i][1]);
    }
}

Test(trace, too_many_values_are_refused_before_they_are_parsed) {
    g_autofree char *text = g_strnfill(RB_MAX_JSON_VALUES + 1, ',');
    g_autoptr(GError) error = NULL;
    cr_assert_null(rb_trace_parse(text, strlen(text), "t", &error));
    cr_assert_not_null(strstr(error->message, "the limit"));
}

Test(reply, one_whose_counts_or_text_overrun_it_is_invalid) {
    struct {
        struct rb_finding_reply finding;
        struct rb_party party;
    } body = {.finding.party_count = 1};
    struct rb_reply reply = {RB_REPLY_FINDING, sizeof body, &body};
    cr_assert(rb_reply_is_valid(&reply));
    body.finding.party_count = 2;
    cr_assert_not(rb_reply_is_valid(&reply));
    body.finding.party_count = 1;
    body.party.frame_count = RB_MAX_FRAMES + 1;
    cr_assert_not(rb_reply_is_valid(&reply));
    body.party.frame_count = 0;
    memset(body.party.role, 'x', sizeof body.party.role);
    cr_assert_not(rb_reply_is_valid(&reply));
    cr_assert_not(rb_reply_header_is_valid(&(struct rb_header){RB_REPLY_FINDING, 8}));
    cr_assert_not(rb_reply_header_is_valid(&(struct rb_header){RB_REPLY_REFUSAL + 1, 8}));
}

Test(pattern, matches_as_in_thread_sanitizer) {
    static const struct {
        const char *pattern;
        const char *text;
        bool matches;
    } cases[] = {
        {"push", "queue_push_all", true},
        {"^push", "queue_push", false},
        {"^queue", "queue_push", true},
        {"push$", "queue_push", true},
        {"queue$", "queue_push", false},
        {"q*e*push", "queue_push", true},
        {"push*queue", "queue_push", false},
        {"^*push", "queue_push", true},
        {"queue*$", "queue_push", true},
        {"get$", "get_target", false},
        {"Push", "push", false},
        {"p?sh", "push", false},
        {"*", "x", true},
        {"*", "", false},
        {"*", NULL, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_assert_eq(rb_pattern_matches(cases[i].pattern, cases[i].text), cases[i].matches, "%s",
                     cases[i].pattern);
}

Test(text, any_bytes_become_printable_and_any_word_survives_quoting) {
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < 2000; round++) {
        char *bytes = random_bytes(random);
        g_autofree char *shown = rb_printable(bytes);
        cr_assert(g_utf8_validate(shown, -1, NULL) && strpbrk(shown, "\033\n\r\b\177") == NULL);
        g_autofree char *quoted = rb_quote_word(bytes);
        g_autofree char *unquoted = g_shell_unquote(quoted, NULL);
        cr_assert_str_eq(unquoted, bytes);
        g_free(bytes);
    }
}
