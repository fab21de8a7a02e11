/* A plan as a trace holds it. Runs and choices are words in one string each: as JSON values, ten
 * million of them would take gigabytes to read. */
#include "replay/trace/plan.h"

#include <string.h>

static const char *const choice_names[RB_CHOICE_COUNT] = {
    [RB_CHOICE_WAITER] = "waiter",
    [RB_CHOICE_SPURIOUS_WAKE] = "spurious-wake",
    [RB_CHOICE_WEAK_CAS] = "weak-cas",
    [RB_CHOICE_HEAP_REUSE] = "heap-reuse",
    [RB_CHOICE_RANDOM] = "random",
    [RB_CHOICE_ENTROPY] = "entropy",
    [RB_CHOICE_SHORT_READ] = "short-read",
    [RB_CHOICE_EARLY_SIGNAL] = "early-signal",
    [RB_CHOICE_THREAD_FAULT] = "thread-fault",
    [RB_CHOICE_ALLOCATION_FAULT] = "alloc-fault",
    [RB_CHOICE_HASTE] = "haste",
    [RB_CHOICE_STALE_LOAD] = "stale-load",
};

json_t *rb_plan_to_json(const struct rb_full_plan *plan) {
    g_autoptr(GString) runs = g_string_new(NULL);
    for (guint i = 0; i < plan->runs->len; i++) {
        const struct rb_run *run = rb_run_at(plan, i);
        g_string_append_printf(runs, "%s%u:%u%s%s:%08x", i == 0 ? "" : " ", run->thread,
                               run->events, run->flags & RB_RUN_STALLS ? "s" : "",
                               run->flags & RB_RUN_PREEMPTED ? "p" : "", run->checksum);
    }
    g_autoptr(GString) choices = g_string_new(NULL);
    for (guint i = 0; i < plan->choices->len; i++) {
        const struct rb_choice *choice = &g_array_index(plan->choices, struct rb_choice, i);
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

struct rb_full_plan *rb_plan_from_json(struct rb_reader *reader, const json_t *json) {
    struct rb_full_plan *plan = rb_plan_new();
    if (!take_words(rb_read_text(reader, json, "runs"), take_run, plan->runs) ||
        rb_plan_events(plan) > UINT32_MAX)
        rb_reader_reject(reader, "runs");
    if (!take_words(rb_read_text(reader, json, "choices"), take_choice, plan->choices))
        rb_reader_reject(reader, "choices");
    return plan;
}
