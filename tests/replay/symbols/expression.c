#include "replay/symbols/expression.h"

#include <criterion/criterion.h>
#include <string.h>

#define READ(size)                                                                                 \
    { RB_USE_READ, size, false }
#define WRITE                                                                                      \
    { RB_USE_WRITE, 4, false }
#define WITHIN(kind)                                                                               \
    { RB_USE_##kind, 0, true }

/* An '@' stands before the token that has the access's column. */
static const char *name_at_mark(const char *marked, struct rb_use use) {
    g_autoptr(GString) line = g_string_new(marked);
    size_t before = strcspn(marked, "@");
    g_string_erase(line, (gssize)before, 1);
    return rb_expression_at(line->str, before + 1, use);
}

Test(expression, the_operand_at_the_column_is_the_name) {
    static const struct {
        const char *line;
        struct rb_use use;
        const char *name;
    } cases[] = {
        {"if (chunk->stored.@layout != PLAIN)", READ(4), "chunk->stored.layout"},
        {"sum = a->x + b@->y;", READ(4), "b->y"},
        {"\tnode->@next->value = 1;", READ(8), "node->next"},
        {"total += table->@cells[i][j];", READ(4), "table->cells[i][j]"},
        {"total += table->@cells[i];", READ(8), "table->cells"},
        {"total += cells@[i + 1];", READ(8), "cells[i + 1]"},
        {"if (x) get(a, b)->count @+= 2;", WRITE, "get(a, b)->count"},
        {"op->version@++;", WRITE, "op->version"},
        {"@--pool.users;", WRITE, "pool.users"},
        {"*out @= 1;", WRITE, "*out"},
        {"return 2 * @*in;", READ(4), "*in"},
        {"int *alias @= &x;", WRITE, "alias"},
        {"((struct job *)data)->done @= 1;", WRITE, "((struct job *)data)->done"},
        {"fused->graph = @graph;", WITHIN(WRITE), "fused->graph"},
        {"chunk->stored = @(struct tensor){shape};", WRITE, "chunk->stored"},
        {"@memcpy(to->bytes, &from->head, 8);", WITHIN(WRITE), "*to->bytes"},
        {"@memcpy(to->bytes, &from->head, 8);", WITHIN(READ), "from->head"},
        {"@free(graph->shapes);", WITHIN(WRITE), "*graph->shapes"},
        {"@delete[] items;", WITHIN(WRITE), "*items"},
        {"seen = @atomic_load(&queue->head);", READ(4), "queue->head"},
        {"self->items.@push_back(1);", WITHIN(WRITE), "self->items"},
        {"entries @<< 42;", WITHIN(WRITE), "entries"},
        {"@assert(op->rows == 3);", READ(4), "op->rows"},
        {"@pthread_mutex_lock(&accounts[i].lock);", WITHIN(LOCK), "accounts[i].lock"},
        {"std::lock_guard<std::mutex> @held(queues[q].m);", WITHIN(LOCK), "queues[q].m"},
        {"std::scoped_lock held{conn->lock@};", WITHIN(LOCK), "conn->lock"},
        {"by_key[k@] = v;", WITHIN(WRITE), "by_key[k]"},
        {"@pthread_cond_wait(&q->filled, &q->lock);", WITHIN(LOCK), "q->lock"},
        {"@pthread_cond_wait(&q->filled, &q->lock);", WITHIN(OTHER), "q->filled"},
        {"@close(ends[0]);", WITHIN(OTHER), "ends[0]"},
        {"puts(\"a, (\"); größe->wert @= 1;", WRITE, "größe->wert"},
        /* In doubt, there is none. */
        {"@assert(a->x == b->x);", READ(4), NULL},
        {"@LIST_REMOVE(entry, link);", WRITE, NULL},
        {"changed.@wait(held);", WITHIN(LOCK), NULL},
        {"    ->next @= NULL;", WRITE, NULL},
        {"@}", WITHIN(LOCK), NULL},
        {"@printf(\"%s\", name);", WITHIN(READ), NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *name = name_at_mark(cases[i].line, cases[i].use);
        cr_expect(g_strcmp0(name, cases[i].name) == 0, "%s gives %s", cases[i].line, name);
    }
}

static const char *pick(GRand *random, const char *const *choices, int count) {
    return choices[g_rand_int_range(random, 0, count)];
}
#define PICK(random, ...)                                                                          \
    pick(random, (const char *[]){__VA_ARGS__}, G_N_ELEMENTS(((const char *[]){__VA_ARGS__})))

Test(expression, any_target_of_an_assignment_is_read_back_whole) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 500; i++) {
        g_autoptr(GString) target = g_string_new(PICK(random, "a", "*p", "ns::b", "f(x, y)->c"));
        for (int parts = g_rand_int_range(random, 0, 4); parts > 0; parts--)
            g_string_append(target,
                            PICK(random, "->next", ".size", "[i]", "[v[j] - 1]", ".at(\")\").x"));
        g_autofree char *line =
            g_strconcat(PICK(random, "", "\t", "else ", "x = 1; ", "{ "), target->str,
                        PICK(random, " @= 1;", " @|= m[2];", "@++;"), NULL);
        cr_assert_str_eq(name_at_mark(line, (struct rb_use)WRITE) ?: line, target->str);
    }
}

Test(expression, any_line_gives_a_piece_of_itself_or_nothing) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int i = 0; i < 5000; i++) {
        g_autoptr(GString) line = g_string_new(NULL);
        for (int parts = g_rand_int_range(random, 1, 10); parts > 0; parts--)
            g_string_append(line,
                            PICK(random, "a", "free", "assert", "(", ")", "[", "]", "{", "->", ".",
                                 "*", "&", "=", "++", ",", ";", "\"", "\\", " ", "delete "));
        struct rb_use use = {g_rand_int_range(random, 0, 4), 4, g_rand_boolean(random)};
        const char *name =
            rb_expression_at(line->str, g_rand_int_range(random, 0, (int)line->len + 2), use);
        cr_assert(name == NULL || strstr(line->str, name + (*name == '*')) != NULL, "%s gives %s",
                  line->str, name);
    }
}

Test(expression, a_function_loses_its_result_parameters_and_template_arguments) {
    static const char *const cases[][2] = {
        {"main", "main"},
        {"std::vector<int, std::allocator<int> >::push_back(int const&)",
         "std::vector<>::push_back"},
        {"void (anonymous namespace)::run<long>(long) const", "run<>"},
        {"std::ostream& std::operator<< <char>(std::ostream&, char)", "std::operator<<<>"},
        {"Pool::start()::$_0::operator()() const", "Pool::start::$_0::operator()"},
        {"operator new(unsigned long)", "operator new"},
        {"std::__cxx11::basic_string<char>::size[abi:cxx11]() const", "std::basic_string<>::size"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_expect_str_eq(rb_short_function(cases[i][0]), cases[i][1]);
}
