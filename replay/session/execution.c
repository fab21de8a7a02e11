#include "replay/session/execution.h"

#include "replay/trace/finding_reply.h"

#include <string.h>

char *rb_output_decode(const struct rb_reply *reply) {
    return g_utf8_make_valid(reply->body, reply->size);
}

static char *describe_divergence(const struct rb_diverged_reply *diverged) {
    if (diverged->first_event >= diverged->last_event)
        return g_strdup_printf("at event %u: %s", diverged->last_event, diverged->reason);
    return g_strdup_printf("between events %u and %u: %s", diverged->first_event,
                           diverged->last_event, diverged->reason);
}

static void gather(struct rb_execution *execution, const struct rb_reply *reply,
                   struct rb_symbols *symbols) {
    switch (reply->type) {
    case RB_REPLY_FINDING:
        g_ptr_array_add(execution->findings, rb_finding_decode(reply->body, symbols));
        break;
    case RB_REPLY_PLAN:
        rb_plan_free(execution->plan);
        execution->plan = rb_plan_decode(reply->body);
        break;
    case RB_REPLY_OUTPUT:
        g_free(execution->output);
        execution->output = rb_output_decode(reply);
        break;
    case RB_REPLY_SCHEDULE:
        execution->schedule = *(const struct rb_schedule_reply *)reply->body;
        break;
    case RB_REPLY_SURPRISES:
        execution->stall_ns = ((const struct rb_surprises_reply *)reply->body)->stall_ns;
        break;
    case RB_REPLY_EVENT:
        g_array_append_vals(execution->events, reply->body, 1);
        break;
    case RB_REPLY_NAME:
        g_array_append_vals(execution->names, reply->body, 1);
        break;
    case RB_REPLY_STACK:
        g_array_append_vals(execution->stacks, reply->body, 1);
        break;
    case RB_REPLY_STALE_LOAD:
        g_array_append_vals(execution->stale_loads, reply->body, 1);
        break;
    case RB_REPLY_ORDER:
        g_array_append_vals(execution->orders, reply->body, 1);
        break;
    case RB_REPLY_DIVERGED:
        if (execution->divergence == NULL)
            execution->divergence = describe_divergence(reply->body);
        break;
    default:
        break;
    }
}

struct rb_execution *rb_execution_receive(struct rb_session *session, GError **error) {
    struct rb_execution *execution = g_new0(struct rb_execution, 1);
    execution->plan = rb_plan_new();
    execution->findings = rb_findings_new();
    execution->output = g_strdup("");
    execution->events = g_array_new(FALSE, FALSE, sizeof(struct rb_event_reply));
    execution->names = g_array_new(FALSE, FALSE, sizeof(struct rb_name_reply));
    execution->stacks = g_array_new(FALSE, FALSE, sizeof(struct rb_stack_reply));
    execution->stale_loads = g_array_new(FALSE, FALSE, sizeof(struct rb_stale_reply));
    execution->orders = g_array_new(FALSE, FALSE, sizeof(struct rb_atomic_order));
    for (struct rb_reply reply; rb_session_receive(session, &reply, error);) {
        if (reply.type == RB_REPLY_DONE)
            return execution;
        gather(execution, &reply, rb_session_symbols(session));
    }
    rb_execution_free(execution);
    return NULL;
}

struct rb_execution *rb_execute(struct rb_session *session, const struct rb_full_plan *plan,
                                uint32_t flags, const GArray *stack_events, GError **error) {
    rb_encode_replay(rb_session_requests(session), plan, flags, stack_events);
    return rb_execution_receive(session, error);
}

static bool holds_all(const GArray *events, const GArray *wanted) {
    g_autoptr(GHashTable) held = g_hash_table_new(NULL, NULL);
    for (guint i = 0; events != NULL && i < events->len; i++)
        g_hash_table_add(held, GUINT_TO_POINTER(g_array_index(events, uint32_t, i)));
    for (guint i = 0; i < wanted->len; i++)
        if (!g_hash_table_contains(held, GUINT_TO_POINTER(g_array_index(wanted, uint32_t, i))))
            return false;
    return true;
}

struct rb_execution *rb_execute_with_stacks(struct rb_session *session,
                                            const struct rb_full_plan *plan, uint32_t flags,
                                            const GArray *likely_events, GError **error) {
    struct rb_execution *first = rb_execute(session, plan, flags, likely_events, error);
    if (first == NULL)
        return NULL;
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (guint i = 0; i < first->findings->len; i++)
        rb_finding_add_events(first->findings->pdata[i], events);
    /* The clock would stop it at yet another event, after as long again. */
    if (holds_all(likely_events, events) ||
        (likely_events != NULL && likely_events->len > 0 && rb_ends_in(first, RB_TIMEOUT)))
        return first;
    rb_execution_free(first);
    return rb_execute(session, plan, flags, events, error);
}

void rb_execution_free(struct rb_execution *execution) {
    if (execution == NULL)
        return;
    rb_plan_free(execution->plan);
    g_ptr_array_unref(execution->findings);
    g_free(execution->output);
    g_array_unref(execution->events);
    g_array_unref(execution->names);
    g_array_unref(execution->stacks);
    g_array_unref(execution->stale_loads);
    g_array_unref(execution->orders);
    g_free(execution->divergence);
    g_free(execution);
}

struct rb_finding *rb_execution_find(const struct rb_execution *execution,
                                     const struct rb_finding *wanted) {
    for (guint i = 0; i < execution->findings->len; i++) {
        struct rb_finding *finding = execution->findings->pdata[i];
        if (finding->key == wanted->key)
            return finding;
    }
    g_autofree char *wanted_identity = rb_finding_identity(wanted);
    for (guint i = 0; i < execution->findings->len; i++) {
        g_autofree char *identity = rb_finding_identity(execution->findings->pdata[i]);
        if (strcmp(identity, wanted_identity) == 0)
            return execution->findings->pdata[i];
    }
    return NULL;
}

GPtrArray *rb_execution_stack(const struct rb_execution *execution, struct rb_symbols *symbols,
                              uint32_t event) {
    for (guint i = 0; i < execution->stacks->len; i++) {
        const struct rb_stack_reply *reply =
            &g_array_index(execution->stacks, struct rb_stack_reply, i);
        if (reply->event == event)
            return rb_symbols_stack(symbols, reply->frames, reply->frame_count);
    }
    return rb_stack_new();
}

bool rb_ends_in(const struct rb_execution *execution, enum rb_kind kind) {
    for (guint i = 0; i < execution->findings->len; i++)
        if (((const struct rb_finding *)execution->findings->pdata[i])->kind == kind)
            return true;
    return false;
}

/* A sum, since the culprits may come in any order. */
static uintptr_t functions_of(const struct rb_finding *finding) {
    uintptr_t sum = 0;
    for (size_t i = 0; i < finding->parties->len; i++) {
        const struct rb_finding_party *party = finding->parties->pdata[i];
        const struct rb_frame *frame = rb_stack_location(party->stack);
        sum += party->culprit && frame != NULL ? (uintptr_t)frame->function : 0;
    }
    return sum;
}

struct rb_finding *rb_execution_find_like(const struct rb_execution *execution,
                                          const struct rb_finding *wanted) {
    struct rb_finding *like = NULL;
    for (size_t i = execution->findings->len; i-- > 0;) {
        struct rb_finding *finding = execution->findings->pdata[i];
        if (finding->kind == wanted->kind &&
            (like == NULL || functions_of(finding) == functions_of(wanted)))
            like = finding;
    }
    return like;
}
