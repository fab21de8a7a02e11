#include "replay/plan.h"

#include <string.h>
#include <xxhash.h>

static const char *const choice_names[RB_CHOICE_COUNT] = {
    [RB_CHOICE_WAITER] = "waiter",     [RB_CHOICE_SPURIOUS_WAKE] = "spurious-wake",
    [RB_CHOICE_WEAK_CAS] = "weak-cas", [RB_CHOICE_HEAP_REUSE] = "heap-reuse",
    [RB_CHOICE_RANDOM] = "random",     [RB_CHOICE_ENTROPY] = "entropy",
};

struct rb_decisions *rb_decisions_new(void) {
    struct rb_decisions *decisions = g_new(struct rb_decisions, 1);
    decisions->runs = g_array_new(FALSE, TRUE, sizeof(struct rb_run));
    decisions->choices = g_array_new(FALSE, TRUE, sizeof(struct rb_choice));
    return decisions;
}

struct rb_decisions *rb_decisions_copy(const struct rb_decisions *decisions) {
    struct rb_decisions *copy = rb_decisions_new();
    g_array_append_vals(copy->runs, decisions->runs->data, decisions->runs->len);
    g_array_append_vals(copy->choices, decisions->choices->data, decisions->choices->len);
    return copy;
}

static int compare_choices(const void *left, const void *right) {
    const struct rb_choice *a = left;
    const struct rb_choice *b = right;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return (a->ordinal > b->ordinal) - (a->ordinal < b->ordinal);
}

struct rb_decisions *rb_decisions_decode(const struct rb_plan *plan) {
    struct rb_decisions *decisions = rb_decisions_new();
    const struct rb_run *runs = (const struct rb_run *)(plan + 1);
    g_array_append_vals(decisions->runs, runs, plan->run_count);
    g_array_append_vals(decisions->choices, runs + plan->run_count, plan->choice_count);
    g_array_sort(decisions->choices, compare_choices);
    return decisions;
}

void rb_decisions_free(struct rb_decisions *decisions) {
    if (decisions == NULL)
        return;
    g_array_unref(decisions->runs);
    g_array_unref(decisions->choices);
    g_free(decisions);
}

uint64_t rb_decisions_events(const struct rb_decisions *decisions) {
    uint64_t events = 0;
    for (guint i = 0; i < decisions->runs->len; i++)
        events += g_array_index(decisions->runs, struct rb_run, i).events;
    return events;
}

uint32_t rb_decisions_preemptions(const struct rb_decisions *decisions) {
    uint32_t count = 0;
    for (guint i = 0; i < decisions->runs->len; i++)
        count += (g_array_index(decisions->runs, struct rb_run, i).flags & RB_RUN_PREEMPTED) != 0;
    return count;
}

uint64_t rb_decisions_hash(const struct rb_decisions *decisions) {
    uint64_t runs =
        XXH3_64bits(decisions->runs->data, decisions->runs->len * sizeof(struct rb_run));
    return XXH3_64bits_withSeed(decisions->choices->data,
                                decisions->choices->len * sizeof(struct rb_choice), runs);
}

/* Runs and choices are words in one string each. As JSON values, ten million of them would take
 * gigabytes to read. */
json_t *rb_decisions_to_json(const struct rb_decisions *decisions) {
    g_autoptr(GString) runs = g_string_new(NULL);
    for (guint i = 0; i < decisions->runs->len; i++) {
        const struct rb_run *run = &g_array_index(decisions->runs, struct rb_run, i);
        g_string_append_printf(runs, "%s%u:%u%s%s:%08x", i == 0 ? "" : " ", run->thread,
                               run->events, run->flags & RB_RUN_STALLS ? "s" : "",
                               run->flags & RB_RUN_PREEMPTED ? "p" : "", run->checksum);
    }
    g_autoptr(GString) choices = g_string_new(NULL);
    for (guint i = 0; i < decisions->choices->len; i++) {
        const struct rb_choice *choice = &g_array_index(decisions->choices, struct rb_choice, i);
        g_string_append_printf(choices, "%s%u:%s:%u:%u", i == 0 ? "" : " ", choice->thread,
                               choice_names[choice->kind], choice->ordinal, choice->value);
    }
    return json_pack("{s:s, s:s}", "runs", runs->str, "choices", choices->str);
}

static bool take_text(const char **cursor, const char *text) {
    size_t size = strlen(text);
    if (strncmp(*cursor, text, size) != 0)
        return false;
    *cursor += size;
    return true;
}

static bool take_number(const char **cursor, int base, uint32_t *number) {
    const char *start = *cursor;
    uint64_t value = 0;
    for (int digit = 0; (digit = g_ascii_xdigit_value(**cursor)) >= 0 && digit < base; ++*cursor) {
        value = value * base + digit;
        if (value > UINT32_MAX)
            return false;
    }
    *number = (uint32_t)value;
    return *cursor != start;
}

static bool take_thread(const char **cursor, uint32_t *thread) {
    return take_number(cursor, 10, thread) && *thread < RB_MAX_THREADS && take_text(cursor, ":");
}

static bool take_run(const char **cursor, GArray *runs) {
    struct rb_run run = {0};
    if (!take_thread(cursor, &run.thread) || !take_number(cursor, 10, &run.events))
        return false;
    run.flags |= take_text(cursor, "s") ? RB_RUN_STALLS : 0;
    run.flags |= take_text(cursor, "p") ? RB_RUN_PREEMPTED : 0;
    if (!take_text(cursor, ":") || !take_number(cursor, 16, &run.checksum))
        return false;
    g_array_append_val(runs, run);
    return runs->len <= RB_MAX_RUNS;
}

static bool take_choice(const char **cursor, GArray *choices) {
    struct rb_choice choice = {0};
    if (!take_thread(cursor, &choice.thread))
        return false;
    while (choice.kind < RB_CHOICE_COUNT && !take_text(cursor, choice_names[choice.kind]))
        choice.kind++;
    if (choice.kind == RB_CHOICE_COUNT || !take_text(cursor, ":") ||
        !take_number(cursor, 10, &choice.ordinal) || !take_text(cursor, ":") ||
        !take_number(cursor, 10, &choice.value))
        return false;
    g_array_append_val(choices, choice);
    return choices->len <= RB_MAX_CHOICES;
}

static bool take_words(const char *text, bool (*take)(const char **, GArray *), GArray *array) {
    while (*text != '\0')
        if (!take(&text, array) || (*text != '\0' && !take_text(&text, " ")))
            return false;
    return true;
}

struct rb_decisions *rb_decisions_from_json(struct rb_reader *reader, const json_t *json) {
    struct rb_decisions *decisions = rb_decisions_new();
    if (!take_words(rb_read_text(reader, json, "runs"), take_run, decisions->runs) ||
        rb_decisions_events(decisions) > UINT32_MAX)
        rb_reader_reject(reader, "runs");
    if (!take_words(rb_read_text(reader, json, "choices"), take_choice, decisions->choices))
        rb_reader_reject(reader, "choices");
    return decisions;
}
