#include "tools/report/distinct_count.h"

#include <criterion/criterion.h>

static struct rb_distinct_count whole, parts[2];

Test(distinct_count, a_small_count_is_exact) {
    for (uint64_t seed = 0; seed < 5000; seed++)
        rb_distinct_add(&whole, seed % 1000, seed);
    cr_assert(rb_distinct_is_exact(&whole));
    cr_assert_eq(rb_distinct_since(&whole, 0), 1000);
    cr_assert_eq(rb_distinct_since(&whole, 900), 100);
}

/* The standard error is 1 / sqrt(1024), about 3%, and 10% for a tenth of the values. The bounds are
 * four times that. */
Test(distinct_count, a_large_count_is_close) {
    for (uint64_t seed = 0; seed < 1000000; seed++)
        rb_distinct_add(&whole, seed, seed);
    cr_assert_not(rb_distinct_is_exact(&whole));
    cr_assert_float_eq((double)rb_distinct_since(&whole, 0), 1e6, 0.125e6);
    cr_assert_float_eq((double)rb_distinct_since(&whole, 900000), 1e5, 0.4e5);
}

Test(distinct_count, stored_parts_merge_to_the_whole) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint64_t seed = 0; seed < 20000; seed++) {
        uint64_t value = (uint64_t)g_rand_int_range(random, 0, 8000);
        rb_distinct_add(&whole, value, seed);
        rb_distinct_add(&parts[g_rand_boolean(random)], value, seed);
    }
    g_autoptr(json_t) stored = rb_distinct_to_json(&parts[0]);
    struct rb_distinct_count merged = {0};
    struct rb_reader reader = {.last_array = "sketch"};
    rb_read_distinct(&reader, stored, NULL, &merged);
    rb_distinct_merge(&merged, &parts[1]);
    cr_assert_null(reader.bad_field);
    cr_assert_eq(merged.count, whole.count);
    cr_assert_arr_eq(merged.kept, whole.kept, sizeof whole.kept);
}
