/* Only numbers go into the script, so nothing that a trace holds can become a command. */
#include "replay/debug/gdb_script.h"

#include "replay/base/embed.h"
#include "replay/base/file.h"

#include <inttypes.h>

RB_EMBED(rb_gdb_children, "replay/debug/gdb/children.gdb");
RB_EMBED(rb_gdb_common, "replay/debug/gdb/common.gdb");
RB_EMBED(rb_gdb_live, "replay/debug/gdb/live.gdb");
RB_EMBED(rb_gdb_recorded, "replay/debug/gdb/recorded.gdb");

static void select_frame(GString *script, const GPtrArray *stack, uint32_t index) {
    if (index >= stack->len)
        return;
    const struct rb_frame *frame = stack->pdata[index];
    uint32_t inlined = 0;
    while (inlined < index &&
           ((const struct rb_frame *)stack->pdata[index - inlined - 1])->offset == frame->offset)
        inlined++;
    g_string_append_printf(script, "  rb-show-frame %#x %u\n", frame->offset, inlined);
}

/* The party in which the failure shows: the later of a race's two, or else the first. */
static const struct rb_finding_party *failing_party(const struct rb_finding *finding) {
    const struct rb_finding_party *chosen = NULL;
    for (size_t i = 0; i < finding->parties->len; i++) {
        const struct rb_finding_party *party = finding->parties->pdata[i];
        if (chosen == NULL || (party->culprit && party->event > chosen->event))
            chosen = party;
    }
    return chosen;
}

static void define_failure(GString *script, const struct rb_finding *finding) {
    const struct rb_finding_party *party = finding != NULL ? failing_party(finding) : NULL;
    /* A signal before this event is one that the program survives, or a child's expected death. */
    bool crashes = party != NULL && finding->kind == RB_CRASH;
    g_string_append_printf(script, "set $rb_crash_event = %uU\n",
                           crashes ? party->event : UINT32_MAX);
    g_string_append_printf(script, "set $rb_key = %#" PRIx64 "ULL\ndefine rb-show-failure\n",
                           finding != NULL ? finding->key : 0);
    if (party != NULL)
        select_frame(script, party->stack, rb_stack_location_index(party->stack));
    g_string_append(script, "end\n");
}

static int compare_actions(const void *left, const void *right) {
    return (int)(*(const uint32_t *)left - *(const uint32_t *)right);
}

/* Goes to the first of the cause's events that lies ahead, or else round to the first of all. */
static void define_cause(GString *script, const struct rb_explanation *explanation) {
    g_autoptr(GArray) actions = g_array_new(false, false, sizeof(uint32_t));
    for (size_t i = 0; explanation != NULL && i < 2 * explanation->cause->pairs->len; i++) {
        struct rb_action_pair pair =
            g_array_index(explanation->cause->pairs, struct rb_action_pair, i / 2);
        uint32_t action = i % 2 == 0 ? pair.first : pair.then;
        if (rb_action_at(explanation->log, action)->event != 0)
            g_array_append_val(actions, action);
    }
    g_array_sort(actions, compare_actions);

    g_string_append(script, "define rb-cause\n  rb-locate\n  set $rb_from = $rb_now\n");
    for (size_t i = 0; explanation != NULL && i < actions->len; i++) {
        uint32_t index = g_array_index(actions, uint32_t, i);
        const struct rb_action *action = rb_action_at(explanation->log, index);
        uint32_t last =
            rb_action_at(explanation->log, g_array_index(actions, uint32_t, actions->len - 1))
                ->event;
        g_string_append_printf(script,
                               "  if $rb_from >= 0 && ($rb_from < %u || $rb_from >= %u)\n"
                               "  set $rb_from = -1\n  rb-go-to-event %u\n  rb-now\n",
                               action->event, last, action->event);
        select_frame(script, action->stack, rb_blamed_frame(explanation, index));
        g_string_append(script, "  end\n");
    }
    if (actions->len == 0)
        g_string_append(script, "  echo No order of two events is known to be the cause.\\n\n");
    g_string_append(script, "end\ndocument rb-cause\n"
                            "Run to just before the next event of the cause, going round.\nend\n");
}

/* ---- Children ---- */

/* `values` holds uint32_t. */
static void define_array(GString *script, const char *name, const GArray *values) {
    g_string_append_printf(script, "set %s = {", name);
    for (size_t i = 0; i < values->len; i++)
        g_string_append_printf(script, "%s%uU", i > 0 ? "," : "",
                               g_array_index(values, uint32_t, i));
    g_string_append(script, "}\n");
}

static GArray *new_numbers(size_t count) {
    return g_array_set_size(g_array_new(false, true, sizeof(uint32_t)), count);
}

static void define_creators(GString *script, const struct rb_explanation *explanation) {
    size_t threads = explanation != NULL ? rb_log_threads(explanation->log) : 1;
    g_autoptr(GArray) creators = new_numbers(threads);
    define_array(script, "$rb_forked_in", creators);
    uint32_t actions = explanation != NULL ? explanation->happened : 0;
    for (uint32_t i = 0, made = 1; i < actions; i++)
        if (rb_action_at(explanation->log, i)->op == RB_OP_CREATE)
            g_array_index(creators, uint32_t, made++) = rb_thread_at(explanation->log, i);
    define_array(script, "$rb_creators", creators);
}

static uint32_t failing_thread(const struct rb_explanation *explanation) {
    const struct rb_finding *finding = explanation != NULL ? explanation->finding : NULL;
    const struct rb_finding_party *party = finding != NULL ? failing_party(finding) : NULL;
    return party != NULL ? party->thread : 0;
}

/* The last entry stands for all later events, which are looked for where the failure is. */
static void define_runs(GString *script, const struct rb_explanation *explanation) {
    enum { MAX_RUNS = 20000 }; /* gdb reads these in a blink */
    g_autoptr(GArray) ends = new_numbers(0);
    g_autoptr(GArray) threads = new_numbers(0);
    const struct rb_full_plan *plan = explanation != NULL ? explanation->failure->plan : NULL;
    uint32_t end = 0;
    for (size_t i = 0; plan != NULL && i < plan->runs->len && ends->len < MAX_RUNS; i++) {
        uint32_t thread = rb_run_at(plan, i)->thread;
        end += rb_run_at(plan, i)->events;
        if (i + 1 < plan->runs->len && rb_run_at(plan, i + 1)->thread == thread)
            continue;
        g_array_append_val(ends, end);
        g_array_append_val(threads, thread);
    }
    uint32_t never = RB_MAX_EVENTS, last = failing_thread(explanation);
    define_array(script, "$rb_run_ends", g_array_append_val(ends, never));
    define_array(script, "$rb_run_threads", g_array_append_val(threads, last));
    g_string_append_printf(script, "set $rb_failing_thread = %u\n", last);
}

/* Without an explanation, all is taken to happen in the first process. */
static void define_family(GString *script, const struct rb_explanation *explanation) {
    g_string_append(script, rb_gdb_children);
    define_creators(script, explanation);
    define_runs(script, explanation);
    if (explanation != NULL)
        g_string_append(script, "rb-watch-forks\n");
}

bool rb_write_gdb_script(const char *path, enum rb_gdb_target target,
                         const struct rb_finding *finding, const struct rb_explanation *explanation,
                         GError **error) {
    bool recorded = target == RB_GDB_RECORDING;
    g_autoptr(GString) script = g_string_new(rb_gdb_common);
    g_string_append(script, recorded ? rb_gdb_recorded : rb_gdb_live);
    if (!recorded)
        define_family(script, target == RB_GDB_FAMILY ? explanation : NULL);
    define_cause(script, explanation);
    define_failure(script, finding);
    g_string_append(script, "echo racebench adds rb-cause, rb-event N, rb-switch, rb-failure and "
                            "rb-now.\\n\n");
    if (!recorded)
        g_string_append(script, finding != NULL ? "rb-failure\n" : "rb-event 1\n");
    else if (finding == NULL)
        g_string_append(script, "tbreak rb_debug_step\n");
    return rb_write_file(path, script->str, script->len, error);
}
