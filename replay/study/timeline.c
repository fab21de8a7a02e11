#include "replay/study/timeline.h"

#include "replay/base/text.h"
#include "replay/study/narrator.h"
#include "replay/study/relevance.h"
#include "replay/study/stale.h"

enum {
    LONGEST_LOOP = 8, /* in actions, that is folded */
    FEWEST_ROUNDS = 3 /* that are worth folding */
};

struct builder {
    const struct rb_explanation *explanation;
    const struct rb_action_log *log;
    struct rb_timeline *timeline;
    struct rb_narrator *narrator;
    const uint8_t *weights;
    uint32_t *row_of;      /* for each action that has a row */
    GHashTable *lock_sets; /* rb_held_lock -> names */
};

static struct rb_timeline *new_timeline(const struct rb_finding *finding) {
    struct rb_timeline *timeline = g_new(struct rb_timeline, 1);
    *timeline = (struct rb_timeline){
        .finding = finding,
        .rows = g_array_new(false, false, sizeof(struct rb_row)),
        .cause = g_array_new(false, false, sizeof(struct rb_link)),
        .notes = g_ptr_array_new(),
        .threads = g_ptr_array_new(),
        .lock_sets = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref)};
    g_ptr_array_add(timeline->lock_sets, g_ptr_array_new());
    return timeline;
}

void rb_timeline_free(struct rb_timeline *timeline) {
    if (timeline == NULL)
        return;
    g_array_unref(timeline->rows);
    g_array_unref(timeline->cause);
    g_ptr_array_unref(timeline->notes);
    g_ptr_array_unref(timeline->threads);
    g_ptr_array_unref(timeline->lock_sets);
    g_free(timeline);
}

const struct rb_frame *rb_row_frame(const struct rb_row *row) {
    return row->stack != NULL && row->frame < row->stack->len ? row->stack->pdata[row->frame]
                                                              : NULL;
}

static void add_row(struct rb_timeline *timeline, struct rb_row row,
                    const struct rb_narrator *narrator) {
    for (uint32_t thread = timeline->threads->len; thread <= row.thread; thread++)
        g_ptr_array_add(timeline->threads, (char *)rb_name_of_thread(narrator, thread));
    g_array_append_val(timeline->rows, row);
}

static const char *describe_party(const struct rb_finding_party *party) {
    const char *name = party->variable != NULL ? party->variable : party->expression;
    return name != NULL ? rb_intern_printf("%s (%s)", party->role, name) : rb_intern(party->role);
}

/* ---- Rows ---- */

static const GPtrArray *lock_set(struct builder *builder, uint32_t held) {
    if (held == 0)
        return builder->timeline->lock_sets->pdata[0];
    GPtrArray *names = g_hash_table_lookup(builder->lock_sets, GUINT_TO_POINTER(held));
    if (names == NULL) {
        const struct rb_held_lock *hold = rb_held_lock_at(builder->log, held);
        const struct rb_action *lock = rb_action_at(builder->log, hold->action);
        names = g_ptr_array_copy((GPtrArray *)lock_set(builder, hold->outer), NULL, NULL);
        g_ptr_array_add(names, (char *)rb_name_object(builder->narrator, lock));
        g_ptr_array_add(builder->timeline->lock_sets, names);
        g_hash_table_insert(builder->lock_sets, GUINT_TO_POINTER(held), names);
    }
    return names;
}

static bool repeats(const struct builder *builder, uint32_t index, uint32_t period) {
    const struct rb_action *action = rb_action_at(builder->log, index), *earlier = action - period;
    return action->event != 0 && builder->weights[index] != RB_ESSENTIAL && !action->preempted &&
           action->is_stale == earlier->is_stale && action->thread == action[-1].thread &&
           action->thread == earlier->thread && action->site == earlier->site &&
           action->address == earlier->address;
}

/* Adds one row for the rounds of a loop that start at `first`. Returns their number of actions. */
static uint32_t fold_loop(struct builder *builder, uint32_t first) {
    for (uint32_t period = 1; period <= MIN(first, LONGEST_LOOP); period++) {
        uint32_t end = first;
        while (end < builder->log->actions->len && repeats(builder, end, period))
            end++;
        uint32_t rounds = (end - first) / period;
        if (rounds < FEWEST_ROUNDS)
            continue;
        struct rb_row row = *rb_row_at(builder->timeline, builder->timeline->rows->len - 1);
        row.event = rb_action_at(builder->log, first)->event;
        row.flags &= RB_ROW_MATTERS;
        row.object = NULL;
        row.size = 0;
        row.writes = false;
        row.period = period;
        row.rounds = rounds;
        row.what = period == 1 ? rb_intern_printf("(%u times more)", rounds)
                               : rb_intern_printf("(these %u, %u times more)", period, rounds);
        add_row(builder->timeline, row, builder->narrator);
        return rounds * period;
    }
    return 0;
}

static void add_action(struct builder *builder, uint32_t index) {
    const struct rb_action *action = rb_action_at(builder->log, index);
    bool ending = action->op == RB_OP_ENDING, future = action->event == 0 && !ending;
    const char *what = ending ? "" : rb_narrate(builder->narrator, action);
    if (future && builder->weights[index] != RB_ESSENTIAL)
        return;
    const char *object = action->op >= RB_OP_CREATE && action->op <= RB_OP_JOIN
                             ? NULL
                             : rb_name_object(builder->narrator, action);
    bool is_data = action->op <= RB_OP_OPAQUE ||
                   rb_object_is_like(action->address, RB_PATH_OBJECT(0)) ||
                   rb_object_is_like(action->address, RB_FILE_OBJECT(0));
    struct rb_row row = {.what = what,
                         .object = object,
                         .address = action->address,
                         .size = object != NULL ? action->size : 0,
                         .writes = action->writes && is_data,
                         .stack = action->stack,
                         .locks = lock_set(builder, action->held),
                         .frame = rb_blamed_frame(builder->explanation, index),
                         .event = action->event,
                         .thread = action->thread,
                         .flags = (builder->weights[index] != RB_BACKGROUND ? RB_ROW_MATTERS : 0) |
                                  (future ? RB_ROW_FUTURE : 0) |
                                  (action->is_stale ? RB_ROW_STALE : 0) |
                                  (action->preempted ? RB_ROW_PREEMPTED : 0)};
    builder->row_of[index] = builder->timeline->rows->len;
    add_row(builder->timeline, row, builder->narrator);
}

static void add_actions(struct builder *builder, uint32_t first, uint32_t end) {
    for (uint32_t action = first; action < end;) {
        uint32_t folded = fold_loop(builder, action);
        if (folded == 0)
            add_action(builder, action);
        action += MAX(folded, 1);
    }
}

/* The endings stand where the failure was, which for a child's is not the end. */
static void add_rows(struct builder *builder) {
    const struct rb_explanation *explanation = builder->explanation;
    uint32_t count = builder->log->actions->len, future = explanation->happened;
    while (future < count && rb_action_at(builder->log, future)->op == RB_OP_ENDING)
        future++;
    add_actions(builder, 0, explanation->before_failure);
    add_actions(builder, explanation->happened, future);
    add_actions(builder, explanation->before_failure, explanation->happened);
    add_actions(builder, future, count);
}

static void mark_failure(struct builder *builder) {
    const struct rb_explanation *explanation = builder->explanation;
    for (size_t i = 0; i < explanation->party_actions->len; i++) {
        const struct rb_finding_party *party = explanation->finding->parties->pdata[i];
        uint32_t action = g_array_index(explanation->party_actions, uint32_t, i);
        if (action == RB_NO_ACTION || builder->weights[action] != RB_ESSENTIAL)
            continue;
        struct rb_row *row = rb_row_at(builder->timeline, builder->row_of[action]);
        row->flags |= party->culprit ? RB_ROW_FAILURE : 0;
        const struct rb_action *ending = rb_action_at(builder->log, action);
        if (ending->op == RB_OP_ENDING && row->object != NULL && party->variable == NULL &&
            party->expression != NULL)
            row->object = rb_intern(party->expression);
        if (ending->op == RB_OP_ENDING && row->object != NULL)
            row->what = rb_intern_printf("blocks on %s", row->object);
        else if (ending->op == RB_OP_ENDING)
            row->what = describe_party(party);
    }
}

/* ---- The cause in words ---- */

static const char *clause(const struct builder *builder, uint32_t action) {
    const struct rb_row *row = rb_row_at(builder->timeline, builder->row_of[action]);
    const char *thread = builder->timeline->threads->pdata[row->thread];
    const struct rb_frame *frame = rb_row_frame(row);
    if (frame == NULL)
        return rb_intern_printf("%s %s", thread, row->what);
    g_autofree char *place = rb_frame_place(frame);
    return rb_intern_printf("%s %s at %s", thread, row->what, place);
}

static void add_note(struct rb_timeline *timeline, const char *note) {
    g_ptr_array_add(timeline->notes, (char *)note);
}

/* A schedule has at most two faults, so each gets a sentence. */
static void note_faults(const struct builder *builder, enum rb_choice_kind kind, const char *call) {
    const GArray *choices = builder->log->choices;
    for (size_t i = 0; i < choices->len; i++) {
        const struct rb_choice *choice = &g_array_index(choices, struct rb_choice, i);
        if (choice->kind == kind)
            add_note(builder->timeline,
                     rb_intern_printf("It needs a fault in %s: its %s fails (call %u).",
                                      rb_name_of_thread(builder->narrator, choice->thread), call,
                                      choice->ordinal + 1));
    }
}

static void note_surprises(const struct builder *builder) {
    const struct rb_cause *cause = builder->explanation->cause;
    for (size_t i = 0; i < cause->stalls->len; i++)
        add_note(builder->timeline,
                 rb_intern_printf("It needs time to run out while other threads could go on: %s.",
                                  clause(builder, g_array_index(cause->stalls, uint32_t, i))));
    for (size_t kind = 0; kind < RB_CHOICE_COUNT; kind++) {
        if ((cause->choices & 1U << kind) == 0)
            continue;
        if (kind == RB_CHOICE_THREAD_FAULT)
            note_faults(builder, kind, "pthread_create");
        else if (kind == RB_CHOICE_ALLOCATION_FAULT)
            note_faults(builder, kind, "allocation of memory");
        else
            add_note(
                builder->timeline,
                rb_intern_printf("It needs %s.", rb_need_text(&(struct rb_need){.kind = kind})));
    }
}

static const char *verdict_on_pairs(const struct rb_cause *cause) {
    switch (cause->ground) {
    case RB_GROUND_RACE:
        return "Nothing orders the two accesses.";
    case RB_GROUND_FREE:
        return "Nothing keeps the memory alive until that use.";
    case RB_GROUND_CYCLE:
        return "Each holds a lock that another waits for. Take them in one order everywhere.";
    case RB_GROUND_STALE:
        return "The memory orders allow that, and a weakly ordered processor such as Arm's may do "
               "it. "
               "With the newest value in a re-run, the failure goes away.";
    case RB_GROUND_OWN_WRITE:
        return "The thread finds there what it left itself. That happens in no order that passes, "
               "so what matters is which thread gets which job.";
    case RB_GROUND_QUEUE:
        return "That order is settled earlier, in a queue that both pass through. With it swapped "
               "there in a re-run, the failure goes away.";
    default:
        return rb_intern_printf("With %s pair swapped in a re-run, the failure goes away.",
                                cause->pairs->len == 1   ? "this"
                                : cause->pairs->len == 2 ? "either"
                                                         : "any one");
    }
}

static const char *verdict(const struct rb_cause *cause, enum rb_order order) {
    if (cause->pairs->len > 0)
        return verdict_on_pairs(cause);
    if (order == RB_ORDER_MATTERS)
        return "The cause is unsure: some other orders pass, but no swap of one pair of events "
               "does. A shorter schedule may tell more: try 'racebench shrink'.";
    if (order == RB_ORDER_PLAYS_NO_PART)
        return rb_intern_printf(
            "Order plays no part: it failed alike in all %u other orders tried.", cause->orders);
    return "The cause is unsure: this schedule takes too long to experiment with.";
}

static void note_evidence(struct rb_timeline *timeline, const struct rb_cause *cause) {
    if (cause->pairs->len == 0 || cause->ground < RB_GROUND_SWAP)
        return;
    if (cause->witnesses == 0)
        add_note(timeline, "This is unsure: no other failing schedule was found to test it on.");
    else
        add_note(timeline,
                 rb_intern_printf("%s holds in %u of %u other failing schedule%s.",
                                  timeline->is_sure ? "That" : "This is unsure: it",
                                  cause->agreeing, cause->witnesses, rb_plural(cause->witnesses)));
}

static const GPtrArray *stack_of_event(const struct rb_action_log *log, uint32_t event) {
    uint32_t action = rb_log_find(log, event);
    return action != RB_NO_ACTION ? rb_action_at(log, action)->stack : NULL;
}

static const char *describe_pair(const struct builder *builder, struct rb_action_pair pair) {
    const struct rb_action_log *log = builder->log;
    const GArray *loads = builder->explanation->failure->stale_loads;
    for (guint i = 0; i < loads->len && builder->explanation->cause->ground == RB_GROUND_STALE;
         i++) {
        const struct rb_stale_reply *stale = &g_array_index(loads, struct rb_stale_reply, i);
        if (stale->load.event == rb_action_at(log, pair.then)->event)
            return rb_describe_stale_load(
                stale, rb_row_at(builder->timeline, builder->row_of[pair.then])->object,
                (struct rb_stale_stacks){stack_of_event(log, stale->load.event),
                                         stack_of_event(log, stale->read.event),
                                         stack_of_event(log, stale->missed.event)});
    }
    return rb_intern_printf("%s before %s", clause(builder, pair.first),
                            clause(builder, pair.then));
}

static void add_cause(struct builder *builder) {
    struct rb_timeline *timeline = builder->timeline;
    const struct rb_cause *cause = builder->explanation->cause;
    for (size_t i = 0; i < cause->pairs->len; i++) {
        struct rb_action_pair pair = g_array_index(cause->pairs, struct rb_action_pair, i);
        struct rb_link link = {builder->row_of[pair.first], builder->row_of[pair.then],
                               rb_intern_printf("%s.", describe_pair(builder, pair))};
        g_array_append_val(timeline->cause, link);
    }
    if (cause->pairs->len > 0 || cause->averted > 0)
        timeline->order = RB_ORDER_MATTERS;
    else if (cause->thorough)
        timeline->order = RB_ORDER_PLAYS_NO_PART;
    timeline->is_sure = rb_cause_is_sure(cause);
    add_note(timeline, verdict(cause, timeline->order));
    timeline->strengthening = cause->strengthening.lines;
    if (cause->strengthening.mending != RB_MENDING_UNKNOWN)
        add_note(timeline, rb_describe_strengthening(&cause->strengthening));
    if (builder->explanation->finding->locking != NULL)
        add_note(timeline, rb_intern_printf("Locks: %s.", builder->explanation->finding->locking));
    note_surprises(builder);
    note_evidence(timeline, cause);
}

struct rb_timeline *rb_timeline_new(const struct rb_explanation *explanation) {
    const struct rb_action_log *log = explanation->log;
    RB_OWNED(rb_narrator)
    narrator = rb_narrator_new(log->names, explanation->symbols, explanation->directory);
    rb_narrator_preview(narrator, log);
    g_autofree uint8_t *weights = rb_weigh_actions(explanation);
    uint32_t *row_of = g_new0(uint32_t, log->actions->len);
    g_autoptr(GHashTable) lock_sets = g_hash_table_new(NULL, NULL);
    struct builder builder = {
        explanation, log, new_timeline(explanation->finding), narrator, weights, row_of, lock_sets};
    add_rows(&builder);
    if (explanation->finding != NULL) {
        mark_failure(&builder);
        add_cause(&builder);
    } else {
        add_note(builder.timeline, "This schedule passes.");
    }
    g_free(row_of);
    builder.timeline->was_run = true;
    return builder.timeline;
}

struct rb_timeline *rb_timeline_of_trace(const struct rb_trace *trace, const char *obstacle) {
    enum { SHOWN_RUNS = 30 };
    struct rb_timeline *timeline = new_timeline(trace->finding);
    g_autoptr(GArray) no_names = g_array_new(false, false, sizeof(struct rb_name_reply));
    RB_OWNED(rb_narrator) narrator = rb_narrator_new(no_names, NULL, trace->program->directory);
    const GPtrArray *no_locks = timeline->lock_sets->pdata[0];
    uint32_t before = 0, count = trace->plan->runs->len;
    for (uint32_t i = 0; i < count; i++) {
        const struct rb_run *run = rb_run_at(trace->plan, i);
        struct rb_row row = {
            .what = rb_intern_printf("runs %u event%s", run->events, rb_plural(run->events)),
            .locks = no_locks,
            .event = before + 1,
            .thread = run->thread,
            .flags = (count - i <= SHOWN_RUNS ? RB_ROW_MATTERS : 0) |
                     ((run->flags & RB_RUN_PREEMPTED) != 0 ? RB_ROW_PREEMPTED : 0)};
        add_row(timeline, row, narrator);
        before += run->events;
    }
    for (size_t i = 0; trace->finding != NULL && i < trace->finding->parties->len; i++) {
        const struct rb_finding_party *party = trace->finding->parties->pdata[i];
        struct rb_row row = {.what = describe_party(party),
                             .stack = party->stack,
                             .locks = no_locks,
                             .frame = rb_stack_location_index(party->stack),
                             .thread = party->thread,
                             .flags = RB_ROW_MATTERS | (party->culprit ? RB_ROW_FAILURE : 0)};
        add_row(timeline, row, narrator);
        timeline->threads->pdata[party->thread] = (char *)rb_intern(party->thread_name);
    }
    add_note(timeline, obstacle != NULL ? rb_intern_printf("No cause was looked for: %s.", obstacle)
                                        : "Nothing was run, so no cause was looked for.");
    return timeline;
}
