#include "replay/session/request.h"

#include "replay/base/file.h"

static void append(GByteArray *bytes, const void *data, size_t size) {
    g_byte_array_append(bytes, data, (guint)size);
}

static size_t size_of_array(GArray *array) {
    return (size_t)array->len * g_array_get_element_size(array);
}

/* A request is a structure and the arrays after it, a list that ends with NULL. */
static void encode(GByteArray *bytes, enum rb_request_type type, const void *body, size_t size,
                   GArray *const *arrays) {
    struct rb_header header = {.type = type, .size = (uint32_t)size};
    for (size_t i = 0; arrays[i] != NULL; i++)
        header.size += size_of_array(arrays[i]);
    append(bytes, &header, sizeof header);
    append(bytes, body, size);
    for (size_t i = 0; arrays[i] != NULL; i++)
        append(bytes, arrays[i]->data, size_of_array(arrays[i]));
}

static struct rb_plan counts_of(const struct rb_full_plan *plan) {
    return (struct rb_plan){plan->runs->len, plan->choices->len};
}

void rb_encode_config(GByteArray *bytes, const struct rb_config *config) {
    encode(bytes, RB_REQUEST_CONFIG, config, sizeof *config, (GArray *[]){NULL});
}

void rb_encode_near_plan(GByteArray *bytes, const struct rb_full_plan *plan) {
    struct rb_plan counts = counts_of(plan);
    encode(bytes, RB_REQUEST_GUIDE, &counts, sizeof counts,
           (GArray *[]){plan->runs, plan->choices, NULL});
}

void rb_encode_block(GByteArray *bytes, const struct rb_block_request *request) {
    encode(bytes, RB_REQUEST_BLOCK, request, sizeof *request, (GArray *[]){NULL});
}

static int compare_orders(const void *left, const void *right) {
    uint64_t a = ((const struct rb_atomic_order *)left)->key,
             b = ((const struct rb_atomic_order *)right)->key;
    return (a > b) - (a < b);
}

void rb_encode_orders(GByteArray *bytes, GArray *orders) {
    g_array_sort(orders, compare_orders);
    encode(bytes, RB_REQUEST_ORDERS, orders->data, size_of_array(orders), (GArray *[]){NULL});
}

static int compare_events(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* Ascending, each once, and without 0, which stands for no event. */
static GArray *sorted_events(const GArray *events) {
    GArray *sorted = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    if (events != NULL)
        g_array_append_vals(sorted, events->data, events->len);
    g_array_sort(sorted, compare_events);
    guint kept = 0;
    uint32_t last = 0;
    for (guint i = 0; i < sorted->len; i++) {
        uint32_t event = g_array_index(sorted, uint32_t, i);
        if (event != last)
            g_array_index(sorted, uint32_t, kept++) = last = event;
    }
    return g_array_set_size(sorted, kept);
}

void rb_encode_replay(GByteArray *bytes, const struct rb_full_plan *plan, uint32_t flags,
                      const GArray *stack_events) {
    g_autoptr(GArray) events = sorted_events(stack_events);
    struct rb_replay_request request = {flags, events->len, counts_of(plan)};
    encode(bytes, RB_REQUEST_REPLAY, &request, sizeof request,
           (GArray *[]){plan->runs, plan->choices, events, NULL});
}

const char *rb_write_requests(struct rb_scratch *scratch, const struct rb_program *program,
                              struct rb_config config, const GByteArray *request, GError **error) {
    if (rb_needs_folder(program, &config) && !rb_make_folder(scratch, program, &config, error))
        return NULL;
    config.isolation = RB_ISOLATION_NONE;
    config.output = RB_OUTPUT_INHERIT;
    config.timeout_ns = 0;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    rb_encode_config(bytes, &config);
    g_byte_array_append(bytes, request->data, request->len);
    const char *path = rb_scratch_path(scratch, "requests");
    return rb_write_file(path, (const char *)bytes->data, bytes->len, error) ? path : NULL;
}
