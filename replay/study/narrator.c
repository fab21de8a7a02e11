#include "replay/study/narrator.h"

#include "replay/base/text.h"
#include "replay/symbols/expression.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

enum { ANY_SIGNAL = 0, CANCELLATION = 32 }; /* as numbers of RB_SIGNAL_OBJECT */

struct rb_narrator {
    GArray *names;
    struct rb_symbols *symbols;
    const char *directory;
    GHashTable *threads;  /* number -> name */
    GHashTable *paths;    /* a path's or a file's address -> name */
    GHashTable *by_stack; /* a stack and a use -> what the source calls the object */
    GHashTable *lent;     /* lending_key -> the first such name */
    GHashTable *unnamed;  /* an address -> its number */
    GTree *buffers;       /* address -> the rb_name_reply in force */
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

static bool is_team(uint64_t address) {
    return rb_object_is_like(address, RB_TEAM_OBJECT(0, 0));
}

static bool has_path(uint64_t address) {
    return rb_object_is_like(address, RB_PATH_OBJECT(0)) ||
           rb_object_is_like(address, RB_FILE_OBJECT(0));
}

struct rb_narrator *rb_narrator_new(GArray *names, struct rb_symbols *symbols,
                                    const char *directory) {
    struct rb_narrator *narrator = g_new(struct rb_narrator, 1);
    *narrator = (struct rb_narrator){.names = names,
                                     .symbols = symbols,
                                     .directory = directory,
                                     .threads = g_hash_table_new(NULL, NULL),
                                     .paths = g_hash_table_new(NULL, NULL),
                                     .by_stack = g_hash_table_new(NULL, NULL),
                                     .lent = g_hash_table_new(NULL, NULL),
                                     .unnamed = g_hash_table_new(NULL, NULL),
                                     .buffers = g_tree_new(compare_pointers),
                                     .call = "a call"};
    for (size_t i = 0; i < names->len; i++) {
        struct rb_name_reply *name = &g_array_index(names, struct rb_name_reply, i);
        if (is_thread(name->address))
            g_hash_table_insert(narrator->threads, GUINT_TO_POINTER((uint32_t)name->address),
                                name->name);
        else if (has_path(name->address))
            g_hash_table_insert(narrator->paths, GSIZE_TO_POINTER(name->address), name->name);
    }
    return narrator;
}

void rb_narrator_free(struct rb_narrator *narrator) {
    if (narrator == NULL)
        return;
    g_hash_table_unref(narrator->threads);
    g_hash_table_unref(narrator->paths);
    g_hash_table_unref(narrator->by_stack);
    g_hash_table_unref(narrator->lent);
    g_hash_table_unref(narrator->unnamed);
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

/* A name that fills its field is only the end of a path, and so holds only the directory's end. */
static const char *shorten_path(const char *name, const char *directory) {
    enum { TELLING = 8 }; /* fewer bytes than these could match by chance */
    bool is_cut = strlen(name) == RB_NAME_SIZE - 1;
    for (const char *end = directory; end == directory || (is_cut && strlen(end) >= TELLING); end++)
        if (g_str_has_prefix(name, end) && name[strlen(end)] == '/')
            return name + strlen(end) + 1;
    /* It may begin inside a character. */
    return is_cut ? rb_intern_printf("...%s", g_utf8_find_next_char(name, NULL)) : name;
}

static const char *name_of_path(const struct rb_narrator *narrator, uint64_t address) {
    const char *sort = rb_object_is_like(address, RB_PATH_OBJECT(0)) ? "path" : "file";
    const char *name = g_hash_table_lookup(narrator->paths, GSIZE_TO_POINTER(address));
    return name != NULL
               ? rb_intern_printf("the %s %s", sort, shorten_path(name, narrator->directory))
               : rb_intern_printf("a %s", sort);
}

static const char *name_of_signal(int number) {
    if (number >= SIGRTMIN && number <= SIGRTMAX)
        return with_offset("SIGRTMIN", number - SIGRTMIN);
    const char *name = number != ANY_SIGNAL ? sigabbrev_np(number) : NULL;
    return name != NULL ? rb_intern_printf("SIG%s", name) : rb_intern("a signal");
}

static enum rb_use_kind use_of(const struct rb_action *action) {
    if (action->op <= RB_OP_UPDATE)
        return action->writes || action->op == RB_OP_UPDATE ? RB_USE_WRITE : RB_USE_READ;
    return action->op >= RB_OP_LOCK && action->op <= RB_OP_UNLOCK ? RB_USE_LOCK : RB_USE_OTHER;
}

static const char *name_in_source(struct rb_narrator *narrator, const struct rb_action *action) {
    if (action->stack == NULL || action->op == RB_OP_OPAQUE)
        return NULL;
    void *key = (char *)action->stack + use_of(action), *name = NULL;
    if (!g_hash_table_lookup_extended(narrator->by_stack, key, NULL, &name)) {
        struct rb_use use = {use_of(action), action->size,
                             rb_symbols_call(narrator->symbols, action->site) != NULL};
        name = (void *)rb_expression_of(action->stack, use);
        g_hash_table_insert(narrator->by_stack, key, name);
    }
    return name;
}

/* A stack's bytes hold one variable after another, so a name is lent only within its function. A
 * lock's is lent anywhere. */
static void *lending_key(const struct rb_action *action) {
    const struct rb_frame *frame = action->stack != NULL ? rb_stack_location(action->stack) : NULL;
    uintptr_t function =
        frame != NULL && action->op <= RB_OP_OPAQUE ? (uintptr_t)frame->function : 0;
    return GSIZE_TO_POINTER(action->address ^ function << 24);
}

void rb_narrator_preview(struct rb_narrator *narrator, const struct rb_action_log *log) {
    for (guint i = log->actions->len; i-- > 0;) {
        const struct rb_action *action = rb_action_at(log, i);
        const char *name = action->op < RB_OP_COUNT && action->op != RB_OP_FREE
                               ? name_in_source(narrator, action)
                               : NULL;
        if (name != NULL)
            g_hash_table_insert(narrator->lent, lending_key(action), (void *)name);
    }
}

static const char *name_in_any_source(struct rb_narrator *narrator,
                                      const struct rb_action *action) {
    const char *name = action->op < RB_OP_COUNT ? name_in_source(narrator, action) : NULL;
    return name != NULL ? name : g_hash_table_lookup(narrator->lent, lending_key(action));
}

static const struct rb_name_reply *buffer_at(const struct rb_narrator *narrator, uint64_t address) {
    GTreeNode *after = g_tree_upper_bound(narrator->buffers, GSIZE_TO_POINTER(address));
    GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(narrator->buffers);
    const struct rb_name_reply *buffer = node != NULL ? g_tree_node_value(node) : NULL;
    return buffer != NULL && address - buffer->address < buffer->size ? buffer : NULL;
}

/* A global's name says which instance it is, and so comes before the source's. The program's own
 * name for a buffer does too, unless the source can name the part of it. */
static const char *name_of_memory(struct rb_narrator *narrator, const struct rb_action *action) {
    const struct rb_name_reply *buffer = buffer_at(narrator, action->address);
    struct rb_global global;
    if (buffer == NULL && rb_symbols_global(narrator->symbols, action->address, &global))
        return rb_name_within(&global, use_of(action) <= RB_USE_WRITE ? action->size : 0);
    const char *name = name_in_any_source(narrator, action);
    if (buffer != NULL &&
        (name == NULL || action->op == RB_OP_OPAQUE || action->size == buffer->size))
        return with_offset(buffer->name, action->address - buffer->address);
    if (name != NULL)
        return name;
    if (rb_symbols_is_constant(narrator->symbols, action->address))
        return rb_intern("a constant");
    void *key = GSIZE_TO_POINTER(action->address);
    if (!g_hash_table_contains(narrator->unnamed, key))
        g_hash_table_insert(narrator->unnamed, key,
                            GUINT_TO_POINTER(g_hash_table_size(narrator->unnamed) + 1));
    return rb_intern_printf("unnamed memory %u",
                            GPOINTER_TO_UINT(g_hash_table_lookup(narrator->unnamed, key)));
}

const char *rb_name_object(struct rb_narrator *narrator, const struct rb_action *action) {
    uint64_t address = action->address;
    if (address == 0 || rb_object_is_like(address, RB_THREAD_TABLE_OBJECT) ||
        rb_object_is_like(address, RB_CLOCK_OBJECT))
        return NULL;
    if (is_thread(address))
        return rb_name_of_thread(narrator, (uint32_t)address);
    if (is_team(address))
        return rb_intern("the team");
    if (has_path(address))
        return name_of_path(narrator, address);
    if (rb_object_is_like(address, RB_SIGNAL_OBJECT(0)))
        return name_of_signal((int)address);
    if (!rb_object_is_like(address, RB_DESCRIPTOR_OBJECT(0)))
        return name_of_memory(narrator, action);
    const char *name = action->op < RB_OP_COUNT ? name_in_source(narrator, action) : NULL;
    return name != NULL ? rb_intern_printf("%s (descriptor %u)", name, (uint32_t)address)
                        : rb_intern_printf("descriptor %u", (uint32_t)address);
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
        if (has_path(name->address))
            g_hash_table_insert(narrator->paths, GSIZE_TO_POINTER(name->address), name->name);
        else if (name->size == 0)
            narrator->call = name->name;
        else
            g_tree_replace(narrator->buffers, GSIZE_TO_POINTER(name->address), name);
    }
}

static const char *verb_for_path(const struct rb_action *action) {
    if (rb_object_is_like(action->address, RB_FILE_OBJECT(0)))
        return action->writes ? "writes" : "reads";
    return action->writes ? "changes" : "looks up";
}

static const char *narrate_cancellation(enum rb_op op) {
    if (op == RB_OP_SIGNAL)
        return "cancels a thread";
    return op == RB_OP_LOAD ? "checks whether it is cancelled" : "is cancelled";
}

static const char *narrate_signal(const struct rb_action *action) {
    int number = (int)action->address;
    if (number == CANCELLATION)
        return rb_intern(narrate_cancellation(action->op));
    if (rb_action_interrupts(action))
        return rb_intern_printf("sends %s", name_of_signal(number));
    if (rb_action_begins_handler(action))
        return rb_intern_printf("handles %s", name_of_signal(number));
    if (action->op != RB_OP_WAKE)
        return rb_intern("looks for pending signals");
    if (number == SIGALRM) /* the thread that stands for the kernel */
        return rb_intern("delivers what is due");
    return rb_intern_printf("%s %s", action->failed ? "gives up waiting for" : "waits for",
                            number == SIGCHLD ? "a child" : name_of_signal(number));
}

static const char *narrate_team(const struct rb_action *action) {
    bool wakes = action->op == RB_OP_WAKE;
    switch ((uint8_t)(action->address >> RB_TEAM_PART_SHIFT)) {
    case RB_TEAM_START:
        return wakes ? "is called by its leader" : "calls its team";
    case RB_TEAM_BARRIER:
        return "arrives at the barrier";
    case RB_TEAM_WORK:
        return "asks for a share of the work";
    case RB_TEAM_ORDER:
        return wakes ? "follows an earlier iteration" : "lets a later iteration follow";
    default:
        break;
    }
    if (action->op == RB_OP_UPDATE)
        return action->failed ? "finds no task" : "takes a task";
    return wakes                        ? "ends a wait for its team"
           : action->op == RB_OP_SIGNAL ? "makes a task"
                                        : "ends a task";
}

/* The log has one operation for all that wakes a descriptor's waiters, so the call must tell. */
static bool closes_descriptor(const struct rb_narrator *narrator, const struct rb_action *action) {
    if (action->op != RB_OP_SIGNAL || !rb_object_is_like(action->address, RB_DESCRIPTOR_OBJECT(0)))
        return false;
    const char *call = rb_symbols_call(narrator->symbols, action->site);
    return call != NULL &&
           g_strv_contains((const char *[]){"close", "fclose", "closedir", NULL}, call);
}

const char *rb_narrate(struct rb_narrator *narrator, const struct rb_action *action) {
    learn_names(narrator, action->event);
    if (action->event == 0)
        narrator->call = "a call";
    if (action->op == RB_OP_CREATE)
        return rb_intern_printf("creates %s", rb_name_of_thread(narrator, ++narrator->created));
    if (action->op == RB_OP_OPAQUE)
        return rb_intern_printf("%s %s in %s", action->writes ? "writes" : "reads",
                                rb_name_object(narrator, action), narrator->call);
    if (is_team(action->address))
        return rb_intern(narrate_team(action));
    if (action->op == RB_OP_OTHER && has_path(action->address))
        return rb_intern_printf("%s %s", verb_for_path(action),
                                name_of_path(narrator, action->address));
    if (action->op != RB_OP_EXIT && rb_object_is_like(action->address, RB_SIGNAL_OBJECT(0)))
        return narrate_signal(action);
    if (closes_descriptor(narrator, action))
        return rb_intern_printf("closes %s", rb_name_object(narrator, action));

    const struct verb *verb = &verbs[action->op];
    const char *word = action->failed && verb->failed != NULL ? verb->failed : verb->plain;
    if (action->is_stale)
        word = action->failed ? "fails to update a stale" : "loads a stale";
    const char *object = verb->has_object ? rb_name_object(narrator, action) : NULL;
    return object != NULL ? rb_intern_printf("%s %s", word, object) : rb_intern(word);
}
