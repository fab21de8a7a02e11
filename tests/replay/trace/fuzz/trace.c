/* Any bytes are refused with a message, or give a trace that can be used and written again. */
#include "replay/trace/trace.h"
#include "replay/trace/suppressions.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GError) error = NULL;
    RB_OWNED(rb_trace) trace = rb_trace_parse((const char *)data, size, "input", &error);
    g_assert_true((trace == NULL) == (error != NULL));
    if (trace == NULL)
        return 0;
    g_free(rb_trace_file_name(trace));
    if (trace->finding != NULL) {
        g_free(rb_finding_identity(trace->finding));
        rb_suppressions_match(trace->suppressions, trace->finding);
    }
    g_autoptr(json_t) json = rb_trace_to_json(trace);
    g_autofree char *text = json_dumps(json, 0);
    RB_OWNED(rb_trace) again = rb_trace_parse(text, strlen(text), "output", NULL);
    g_assert_true(again != NULL && rb_plan_hash(again->plan) == rb_plan_hash(trace->plan));
    return 0;
}
