#include "replay/trace/kind.h"
#include "tools/cli/catalogue.h"
#include "tools/cli/commands.h"
#include "tools/cli/options.h"
#include "tools/report/page.h"

enum { JSON = 0x100 };

static error_t parse(int key, char *text G_GNUC_UNUSED, struct argp_state *state) {
    if (key != JSON)
        return ARGP_ERR_UNKNOWN;
    *(bool *)state->input = true;
    return 0;
}

static const struct argp argp = {
    .options = (const struct argp_option[]){{"json", JSON, NULL, 0, "print JSON", 0}, {0}},
    .parser = parse,
    .doc = "Lists the scenarios, what each variant is expected to show, and the schedulers.",
};

static json_t *scenario_to_json(const struct rb_scenario_info *scenario) {
    json_t *variants = json_array();
    for (guint i = 0; i < scenario->variants->len; i++) {
        const struct rb_variant_info *variant = scenario->variants->pdata[i];
        json_array_append_new(
            variants, json_pack("{s:s, s:s, s:o, s:o, s:o}", "name", variant->name, "summary",
                                variant->summary, "expect", rb_kinds_to_json(variant->expect),
                                "allow", rb_kinds_to_json(variant->allow), "expect_tsan",
                                rb_kinds_to_json(variant->expect_tsan)));
    }
    return json_pack("{s:o, s:s, s:o}", "name", rb_json_text(scenario->name), "summary",
                     scenario->summary, "variants", variants);
}

static void print_json(const GPtrArray *scenarios) {
    g_autoptr(json_t) json =
        json_pack("{s:i, s:[], s:[]}", "format", RB_FORMAT, "scenarios", "schedulers");
    for (guint i = 0; i < scenarios->len; i++)
        json_array_append_new(json_object_get(json, "scenarios"),
                              scenario_to_json(scenarios->pdata[i]));
    for (const struct rb_scheduler *each = rb_schedulers; each->name != NULL; each++)
        json_array_append_new(
            json_object_get(json, "schedulers"),
            json_pack("{s:s, s:s}", "name", each->name, "summary", each->summary));
    rb_json_print(json);
}

static void write_scenario(struct rb_page *page, const struct rb_scenario_info *scenario) {
    rb_page_add(page, RB_STRONG, "  %s", scenario->name);
    rb_page_line(page, RB_PLAIN, ": %s", scenario->summary);
    for (guint i = 0; i < scenario->variants->len; i++) {
        const struct rb_variant_info *variant = scenario->variants->pdata[i];
        g_autofree char *kinds = rb_kinds_text(variant->expect);
        rb_page_add(page, RB_PLAIN, "    %-13s %s; ", variant->name, variant->summary);
        rb_page_line(page, variant->expect != 0 ? RB_NOTABLE : RB_GOOD, "shows %s", kinds);
    }
}

static void print_text(const GPtrArray *scenarios) {
    struct rb_page page = rb_page_for_stdout();
    rb_page_line(&page, RB_STRONG, "Scenarios");
    if (scenarios->len == 0)
        rb_page_line(&page, RB_PLAIN, "  none: this racebench was built without them");
    for (guint i = 0; i < scenarios->len; i++)
        write_scenario(&page, scenarios->pdata[i]);
    rb_page_newline(&page);
    rb_page_line(&page, RB_STRONG, "Schedulers");
    for (const struct rb_scheduler *each = rb_schedulers; each->name != NULL; each++)
        rb_page_line(&page, RB_PLAIN, "  %-11s %s", each->name, each->summary);
    rb_page_print(&page);
}

enum rb_status rb_command_list(int argc, char **argv, GError **error) {
    bool json = false;
    rb_parse_options(&argp, argc, argv, &json);
    g_autoptr(GPtrArray) scenarios = rb_load_scenarios(error);
    if (scenarios == NULL)
        return RB_STATUS_UNABLE;
    (json ? print_json : print_text)(scenarios);
    return RB_STATUS_CLEAN;
}
