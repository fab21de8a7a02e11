#include "replay/trace/need.h"

#include "replay/base/text.h"

static const struct {
    const char *name;
    const char *text;
} kinds[RB_NEED_KINDS] = {
    [RB_CHOICE_WAITER] = {NULL,
                          "a signal that wakes another waiter than the one that waited longest"},
    [RB_CHOICE_SPURIOUS_WAKE] = {"spurious-wake",
                                 "a spurious wake-up: a wait that ends though nobody signalled"},
    [RB_CHOICE_WEAK_CAS] = {"weak-cas", "a weak compare-and-swap that fails for no reason"},
    [RB_CHOICE_HEAP_REUSE] = {"heap-reuse", "freed memory to be handed out again at once"},
    [RB_CHOICE_RANDOM] = {NULL, "the numbers that rb_random drew"},
    [RB_CHOICE_ENTROPY] = {NULL, "the random bytes that the program got"},
    [RB_CHOICE_SHORT_READ] = {"short-read",
                              "a short read: one that gets only part of what a stream holds"},
    [RB_CHOICE_EARLY_SIGNAL] = {"signal",
                                "a signal that comes just before a wait, and so does not end it"},
    [RB_CHOICE_THREAD_FAULT] = {"fault", "a pthread_create that fails"},
    [RB_CHOICE_ALLOCATION_FAULT] = {"fault", "an allocation of memory that fails"},
    [RB_CHOICE_STALE_LOAD] = {"stale-load", "a stale load: one that misses a newer store"},
    [RB_NEED_STALL] = {"stall", NULL},
};

GArray *rb_needs_new(void) {
    return g_array_new(FALSE, FALSE, sizeof(struct rb_need));
}

const char *rb_need_name(uint32_t kind) {
    return kinds[kind].name;
}

const char *rb_need_text(const struct rb_need *need) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    if (need->kind != RB_NEED_STALL)
        return need->text != NULL ? need->text : kinds[need->kind].text;
    double length = (double)need->stall_ns;
    size_t unit = 0;
    for (; length >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        length /= 1000;
    return rb_intern_printf(
        "a stall of %.3g %s: %s%s runs out while a thread that could run is held up", length,
        units[unit], need->wait != NULL ? "the wait at " : "a wait",
        need->wait != NULL ? need->wait : "");
}

void rb_needs_narrow(GArray *needs, const struct rb_surprises_reply *other) {
    for (guint i = needs != NULL ? needs->len : 0; i-- > 0;) {
        struct rb_need *need = &g_array_index(needs, struct rb_need, i);
        need->stall_ns = MIN(need->stall_ns, other->stall_ns);
        if (need->kind == RB_NEED_STALL ? need->stall_ns == 0
                                        : !(other->choices & 1U << need->kind))
            g_array_remove_index(needs, i);
    }
}

void rb_needs_intersect(GArray *needs, const GArray *others) {
    struct rb_surprises_reply had = {0};
    for (guint i = 0; others != NULL && i < others->len; i++) {
        had.choices |= 1U << g_array_index(others, struct rb_need, i).kind;
        had.stall_ns += g_array_index(others, struct rb_need, i).stall_ns;
    }
    if (others != NULL)
        rb_needs_narrow(needs, &had);
}

json_t *rb_needs_to_json(const GArray *needs) {
    json_t *array = needs != NULL ? json_array() : json_null();
    for (guint i = 0; needs != NULL && i < needs->len; i++) {
        const struct rb_need *need = &g_array_index(needs, struct rb_need, i);
        json_t *json = json_pack("{s:s, s:o}", "what", rb_need_name(need->kind), "text",
                                 rb_json_text(rb_need_text(need)));
        if (need->kind == RB_NEED_STALL) {
            json_object_set_new(json, "stall_ns", json_integer((json_int_t)need->stall_ns));
            json_object_set_new(json, "wait", rb_json_text(need->wait));
        } else if (need->kind == RB_CHOICE_STALE_LOAD) {
            json_object_set_new(json, "load", rb_json_text(need->load));
            json_object_set_new(json, "read", rb_json_text(need->read));
            json_object_set_new(json, "missed", rb_json_text(need->missed));
        }
        json_array_append_new(array, json);
    }
    return array;
}

/* Two kinds share the name "fault". RB_NEED_KINDS for one of a later release. */
static uint32_t kind_of(const char *name, const char *text) {
    uint32_t found = RB_NEED_KINDS;
    for (uint32_t kind = 0; kind < RB_NEED_KINDS; kind++)
        if (g_strcmp0(kinds[kind].name, name) == 0 &&
            (found == RB_NEED_KINDS || g_strcmp0(kinds[kind].text, text) == 0))
            found = kind;
    return found;
}

static const char *read_interned(struct rb_reader *reader, const json_t *json, const char *key) {
    g_autofree char *text = rb_read_optional_text(reader, json, key);
    return rb_intern(text);
}

static struct rb_need read_need(struct rb_reader *reader, const json_t *json) {
    struct rb_need need = {
        .kind = kind_of(rb_read_text(reader, json, "what"), rb_read_text(reader, json, "text"))};
    if (need.kind == RB_NEED_STALL) {
        need.stall_ns = rb_read_u64(reader, json, "stall_ns");
        need.wait = read_interned(reader, json, "wait");
    } else if (need.kind == RB_CHOICE_STALE_LOAD) {
        need.text = read_interned(reader, json, "text");
        need.load = read_interned(reader, json, "load");
        need.read = read_interned(reader, json, "read");
        need.missed = read_interned(reader, json, "missed");
    }
    return need;
}

GArray *rb_read_needs(struct rb_reader *reader, const json_t *object, const char *key) {
    if (!rb_json_has(object, key))
        return NULL;
    const json_t *array = rb_read_array(reader, object, key);
    GArray *needs = rb_needs_new();
    for (size_t i = 0; i < json_array_size(array); i++) {
        struct rb_need need = read_need(reader, json_array_get(array, i));
        if (need.kind < RB_NEED_KINDS)
            g_array_append_val(needs, need);
    }
    return needs;
}
