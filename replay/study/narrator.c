#include "replay/study/narrator.h"

#include "replay/base/text.h"

#include <inttypes.h>

struct rb_narrator {
    GArray *names;
    struct rb_symbols *symbols;
    GHashTable *threads; /* number -> name */
    GTree *buffers;      /* address -> the rb_name_reply in force */
    size_t next_name;
    const char *call; /* the name of the latest opaque call */
    uint32_t created;
};

static const struct verb {
    const char *plain;
    const char *failed;
    bool has_object;
} verbs[RB_OP_COUNT] = {
    [RB_OP_READ] = {"reads", NULL, true},
    [RB_OP_WRITE] = {"writes", NULL, true},
    [RB_OP_FREE] = {"frees", NULL, true},
    [RB_OP_LOAD] = {"loads", NULL, true},
    [RB_OP_STORE] = {"stores", NULL, true},
    [RB_OP_UPDATE] = {"updates", "fails to update", true},
    [RB_OP_FENCE] = {"passes a fence", NULL, false},
    [RB_OP_START] = {"starts", NULL, false},
    [RB_OP_END] = {"ends", NULL, false},
    [RB_OP_JOIN] = {"joins", "fails to join", true},
    [RB_OP_LOCK] = {"locks", "fails to lock", true},
    [RB_OP_LOCK_SHARED] = {"read-locks", "fails to read-lock", true},
    [RB_OP_TRY_LOCK] = {"locks", "fails to lock", true},
    [RB_OP_UNLOCK] = {"unlocks", NULL, true},
    [RB_OP_WAIT] = {"waits on", "need not wait on", true},
    [RB_OP_WAKE] = {"wakes from", "gives up on", true},
    [RB_OP_SIGNAL] = {"signals", NULL, true},
    [RB_OP_OTHER] = {"sets up or destroys", NULL, true},
    [RB_OP_YIELD] = {"yields", NULL, false},
    [RB_OP_SLEEP] = {"sleeps", NULL, false},
    [RB_OP_CLOCK] = {"reads the clock", NULL, false},
    [RB_OP_EXIT] = {"exits", NULL, false},
};

static int compare_pointers(const void *left, const void *right) {
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

static bool is_thread(uint64_t address) {
    return address >> 32 == RB_THREAD_OBJECT(0) >> 32;
}

struct rb_narrator *rb_narrator_new(GArray *names, struct rb_symbols *symbols) {
    struct rb_narrator *narrator = g_new(struct rb_narrator, 1);
    *narrator = (struct rb_narrator){.names = names,
                                     .symbols = symbols,
                                     .threads = g_hash_table_new(NULL, NULL),
                                     .buffers = g_tree_new(compare_pointers),
                                     .call = "a call"};
    for (size_t i = 0; i < names->len; i++) {
        struct rb_name_reply *name = &g_array_index(names, struct rb_name_reply, i);
        if (is_thread(name->address))
            g_hash_table_insert(narrator->threads, GUINT_TO_POINTER((uint32_t)name->address),
                                name->name);
    }
    return narrator;
}

void rb_narrator_free(struct rb_narrator *narrator) {
    if (narrator == NULL)
        return;
    g_hash_table_unref(narrator->threads);
    g_tree_unref(narrator->buffers);
    g_free(narrator);
}

const char *rb_name_of_thread(const struct rb_narrator *narrator, uint32_t thread) {
    const char *name = g_hash_table_lookup(narrator->threads, GUINT_TO_POINTER(thread));
    if (name != NULL)
        return rb_intern(name);
    return thread == 0 ? rb_intern("main") : rb_intern_printf("thread %u", thread);
}

static const char *with_offset(const char *name, uint64_t offset) {
    return offset == 0 ? rb_intern(name) : rb_intern_printf("%s+%" PRIu64, name, offset);
}

const char *rb_name_object(struct rb_narrator *narrator, uint64_t address) {
    if (is_thread(address))
        return rb_name_of_thread(narrator, (uint32_t)address);
    if (address >> 32 == RB_DESCRIPTOR_OBJECT(0) >> 32)
        return rb_intern_printf("descriptor %u", (uint32_t)address);

    GTreeNode *after = g_tree_upper_bound(narrator->buffers, GSIZE_TO_POINTER(address));
    GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(narrator->buffers);
    const struct rb_name_reply *buffer = node != NULL ? g_tree_node_value(node) : NULL;
    if (buffer != NULL && address - buffer->address < buffer->size)
        return with_offset(buffer->name, address - buffer->address);
    struct rb_global global;
    if (rb_symbols_global(narrator->symbols, address, &global))
        return with_offset(global.name, global.offset);
    return rb_intern_printf("%#" PRIx64, address);
}

static void learn_names(struct rb_narrator *narrator, uint32_t before_event) {
    GArray *names = narrator->names;
    for (; narrator->next_name < names->len; narrator->next_name++) {
        struct rb_name_reply *name =
            &g_array_index(names, struct rb_name_reply, narrator->next_name);
        if (name->event >= before_event)
            break;
        if (is_thread(name->address))
            continue;
        if (name->size == 0)
            narrator->call = name->name;
        else
            g_tree_replace(narrator->buffers, GSIZE_TO_POINTER(name->address), name);
    }
}

const char *rb_narrate(struct rb_narrator *narrator, const struct rb_action *action) {
    learn_names(narrator, action->event);
    if (action->event == 0)
        narrator->call = "a call";
    if (action->op == RB_OP_CREATE)
        return rb_intern_printf("creates %s", rb_name_of_thread(narrator, ++narrator->created));
    if (action->op == RB_OP_OPAQUE)
        return rb_intern_printf("%s %s in %s", action->writes ? "writes" : "reads",
                                rb_name_object(narrator, action->address), narrator->call);

    const struct verb *verb = &verbs[action->op];
    const char *word = action->failed && verb->failed != NULL ? verb->failed : verb->plain;
    return verb->has_object && action->address != 0
               ? rb_intern_printf("%s %s", word, rb_name_object(narrator, action->address))
               : rb_intern(word);
}
