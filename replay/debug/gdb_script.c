/* Only numbers go into the script, so nothing that a trace holds can become a command. */
#include "replay/debug/gdb_script.h"

#include "replay/base/embed.h"
#include "replay/base/file.h"

#include <inttypes.h>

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

bool rb_write_gdb_script(const char *path, bool recorded, const struct rb_finding *finding,
                         const struct rb_explanation *explanation, GError **error) {
    g_autoptr(GString) script = g_string_new(rb_gdb_common);
    g_string_append(script, recorded ? rb_gdb_recorded : rb_gdb_live);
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
