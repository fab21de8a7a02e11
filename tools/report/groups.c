#include "tools/report/groups.h"

#include "replay/base/text.h"

#include <string.h>

/* Calls above an allocation that tell blocks apart. The first may be in a wrapper such as xmalloc.
 */
enum { ALLOCATION_FRAMES = 2 };

/* What is compared of one finding. The strings are interned. */
struct member {
    const struct rb_entry *entry;
    const struct rb_finding *finding;
    guint parent; /* in a forest whose roots stand for the groups */
    struct side {
        const char *function, *place, *expression;
        bool lacks_guard, frees;
    } sides[2];
    const char *object; /* tells objects apart, with `allocation` */
    const char *allocation[ALLOCATION_FRAMES];
    const char *guard;
};

static const char *place_of(const struct rb_frame *frame) {
    g_autofree char *place = frame != NULL ? rb_frame_place(frame) : NULL;
    return rb_intern(place);
}

/* All of a stack is one object to the library, so there the variable's name has to tell. */
static const char *object_of(const struct member *member) {
    const struct rb_finding *finding = member->finding;
    const char *name = member->sides[0].expression;
    if (finding->variable != NULL)
        return rb_intern_printf("%s %s %" G_GUINT64_FORMAT, finding->variable,
                                finding->variable_module ?: "", finding->variable_start);
    if (finding->whole_size > 0)
        return rb_intern_printf("%" G_GUINT64_FORMAT, finding->whole_size);
    return name != NULL ? rb_intern_printf("%.*s ", (int)strcspn(name + 1, ".-[") + 1, name)
                        : rb_intern(finding->object);
}

static struct side side_of(const struct rb_finding *finding, const struct rb_finding_party *party) {
    const struct rb_frame *frame = party != NULL ? rb_stack_location(party->stack) : NULL;
    if (frame == NULL)
        return (struct side){0};
    bool lacks_guard =
        finding->guard != NULL && party->locks != NULL &&
        !g_ptr_array_find_with_equal_func(party->locks, finding->guard, g_str_equal, NULL);
    return (struct side){frame->function, place_of(frame), rb_intern(party->expression),
                         lacks_guard, g_str_has_prefix(party->role, "free")};
}

static struct member describe(const struct rb_entry *entry, guint index) {
    const struct rb_finding *finding = entry->finding;
    struct member member = {entry, finding, index, .guard = rb_intern(finding->guard)};
    const GPtrArray *parties = finding->parties;
    member.sides[0] = side_of(finding, parties->len > 0 ? parties->pdata[0] : NULL);
    member.sides[1] = side_of(finding, finding->kind == RB_DATA_RACE && parties->len > 1
                                           ? parties->pdata[1]
                                           : rb_party_that(finding, "freed the block"));
    member.object = object_of(&member);
    const struct rb_finding_party *allocator = rb_party_that(finding, "allocated the block");
    for (guint i = 0, kept = 0; allocator != NULL && i < allocator->stack->len; i++)
        if (((const struct rb_frame *)allocator->stack->pdata[i])->user && kept < ALLOCATION_FRAMES)
            member.allocation[kept++] = place_of(allocator->stack->pdata[i]);
    return member;
}

/* ---- Races ---- */

/* A finding that got no replay has only one frame of its allocation, or none in user code. */
static bool have_one_object(const struct member *a, const struct member *b) {
    for (size_t i = 0; i < ALLOCATION_FRAMES; i++)
        if (a->allocation[i] != NULL && b->allocation[i] != NULL &&
            a->allocation[i] != b->allocation[i])
            return false;
    return a->object != NULL && a->object == b->object;
}

static bool have_same_functions(const struct member *a, const struct member *b) {
    const struct side *x = a->sides, *y = b->sides;
    return x[0].function != NULL &&
           ((x[0].function == y[0].function && x[1].function == y[1].function) ||
            (x[0].function == y[1].function && x[1].function == y[0].function));
}

static bool goes_through(const char *expression, const char *pointer) {
    if (expression == NULL || pointer == NULL)
        return false;
    const char *rest = g_str_has_prefix(expression, pointer) ? expression + strlen(pointer) : "";
    return (*expression == '*' && strcmp(expression + 1, pointer) == 0) || *rest == '[' ||
           g_str_has_prefix(rest, "->");
}

static bool sides_are_related(const struct member *a, const struct side *x, const struct member *b,
                              const struct side *y) {
    if (x->function == NULL || x->function != y->function)
        return false;
    return (x->place == y->place && have_one_object(a, b)) ||
           (x->lacks_guard && y->lacks_guard && a->guard == b->guard) ||
           goes_through(x->expression, y->expression) || goes_through(y->expression, x->expression);
}

static bool races_are_related(const struct member *a, const struct member *b) {
    bool guards_differ = a->guard != NULL && b->guard != NULL && a->guard != b->guard;
    bool same_bytes = a->finding->whole_size > 0 && a->finding->offset == b->finding->offset;
    if (have_one_object(a, b) && (same_bytes || (have_same_functions(a, b) && !guards_differ)))
        return true;
    for (size_t i = 0; i < 4; i++)
        if (sides_are_related(a, &a->sides[i / 2], b, &b->sides[i % 2]))
            return true;
    return false;
}

/* ---- Other findings ---- */

static bool names_line(const struct member *failure, const char *place) {
    GPtrArray *cause = failure->finding->cause;
    return place != NULL &&
           ((failure->sides[1].place != NULL &&
             (place == failure->sides[0].place || place == failure->sides[1].place)) ||
            (cause != NULL && g_ptr_array_find_with_equal_func(cause, place, g_str_equal, NULL)));
}

static bool have_same_cause(const struct rb_finding *a, const struct rb_finding *b) {
    if (a->cause == NULL || b->cause == NULL || a->cause->len != b->cause->len)
        return false;
    for (guint i = 0; i < a->cause->len; i++)
        if (strcmp(a->cause->pdata[i], b->cause->pdata[i]) != 0)
            return false;
    return a->cause->len > 0;
}

static bool are_related(const struct member *a, const struct member *b) {
    bool first_races = a->finding->kind == RB_DATA_RACE,
         second_races = b->finding->kind == RB_DATA_RACE;
    if (first_races == second_races)
        return first_races ? races_are_related(a, b) : have_same_cause(a->finding, b->finding);
    const struct member *race = first_races ? a : b, *failure = first_races ? b : a;
    for (const struct side *side = race->sides; side < race->sides + 2; side++)
        if (side->frees && side->place == failure->sides[1].place)
            return true;
    return names_line(failure, race->sides[0].place) && names_line(failure, race->sides[1].place);
}

/* ---- Groups ---- */

static guint root_of(struct member *members, guint index) {
    while (members[index].parent != index)
        index = members[index].parent = members[members[index].parent].parent;
    return index;
}

/* A race is the cause of the others, and one with a lock says how to mend it. */
static int worth_of(const struct rb_entry *entry) {
    const struct rb_finding *finding = entry->finding;
    const struct rb_finding_party *freer = rb_party_that(finding, "freed the block");
    return 32 * entry->is_wanted + 16 * (entry->caveat == NULL) + 8 * !rb_entry_has_needs(entry) +
           4 * (finding->locking != NULL) +
           2 * (freer != NULL && finding->kind == RB_USE_AFTER_FREE) +
           (finding->kind == RB_DATA_RACE);
}

static int most_telling_first(const void *left, const void *right) {
    const struct rb_entry *a = *(void *const *)left, *b = *(void *const *)right;
    int by_worth = worth_of(b) - worth_of(a);
    return by_worth != 0 ? by_worth : (a->count < b->count) - (a->count > b->count);
}

static int plainest_first(const void *left, const void *right) {
    return rb_entry_has_needs(rb_group_entry(*(void *const *)left, 0)) -
           rb_entry_has_needs(rb_group_entry(*(void *const *)right, 0));
}

GPtrArray *rb_report_groups(const struct rb_report *report, bool singly) {
    struct member *members = g_new(struct member, report->entries->len);
    guint count = 0;
    for (guint i = 0; i < report->entries->len; i++) {
        const struct rb_entry *entry = report->entries->pdata[i];
        if (entry->verdict != RB_REPORTED)
            continue;
        members[count] = describe(entry, count);
        for (guint j = 0; j < count && !singly; j++) {
            guint own = root_of(members, count), other = root_of(members, j);
            if (own != other && are_related(&members[j], &members[count]))
                members[MAX(own, other)].parent = MIN(own, other);
        }
        count++;
    }
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    GPtrArray **by_root = g_new0(GPtrArray *, count);
    for (guint i = 0; i < count; i++) {
        guint root = root_of(members, i);
        if (by_root[root] == NULL)
            g_ptr_array_add(groups, by_root[root] = g_ptr_array_new());
        g_ptr_array_add(by_root[root], (void *)members[i].entry);
    }
    g_free(by_root);
    g_free(members);
    for (guint i = 0; i < groups->len; i++)
        g_ptr_array_sort(groups->pdata[i], most_telling_first);
    g_ptr_array_sort(groups, plainest_first);
    return groups;
}
