#include "quotas/rules.h"

#include <errno.h>

#include "tests/unit/unit.h"

static struct rules *parse(const char *text)
{
    struct rules *rules = NULL;
    struct error err = {0};
    if (rules_parse(span_of(text), &rules, &err) < 0)
        fail_msg("%s", err.text);
    return rules;
}

#define HEAD "format: 1\nrules:\n- name: a\n"

TEST(a_bad_file_is_refused_by_line)
{
    static const struct {
        const char *text, *reason;
    } cases[] = {
        {"", "line 1: a policy starts with"},
        {"\nformat: 2\nnovel: 1", "line 2: this version"},
        {"format: 1\nfallback: ignore\nrules: []", "line 2: fallback \"ignore\""},
        {"format: 1\nrules:\n", "line 2: a policy needs `rules`"},
        {HEAD, "line 3: a rule needs either"},
        {HEAD "  allow: {}\n  forbid: {}", "line 3: a rule needs either"},
        {HEAD "  allow:\n", "line 4: allow must be a map"},
        {HEAD "  allow: {}\n- name: a\n  allow: {}", "line 5: the rule on line 3"},
        {HEAD "  forbid:\n    kind:\n    - user\n    - guest", "line 7: kind \"guest\""},
        {HEAD "  forbid:\n    language: Python", "line 5: \"Python\" is not"},
        {HEAD "  forbid:\n    datasets: Payroll", "line 5: \"Payroll\" is not"},
        {HEAD "  forbid:\n    caller: a, b", "line 5: caller \"a, b\""},
        {HEAD "  forbid:\n    caller:\n", "line 5: caller takes a name"},
        {HEAD "  forbid:\n    sinks: []", "line 5: with an empty sinks"},
        {HEAD "  forbid:\n    at_most: {tests: 1}", "line 5: the key \"at_most\""},
        {HEAD "  allow:\n    at_most:\n      cpu_ms: 1.5", "line 6: cpu_ms must be"},
        {HEAD "  allow:\n    tier: microvm", "line 5: the tier that a rule gives"},
        {HEAD "  allow: {kind: [user, admin]}\n  tier: container", "line 5: container shares"},
        {HEAD "  allow: {kind: \"*\"}\n  tier: container", "line 5: container shares"},
        {HEAD "\tallow: {}", "line 4: "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rules *rules = NULL;
        struct error err = {0};
        assert_int_equal(rules_parse(span_of(cases[i].text), &rules, &err), -EINVAL);
        assert_contains(err.text, cases[i].reason);
    }
}

TEST(a_file_from_windows_reads_the_same)
{
    struct rules *rules = parse("\xef\xbb\xbf"
                                "format: 1\r\nrules:\r\n- name: a\r\n  allow: {kind: user}");
    assert_int_equal(rules->items[0].line, 3);
    assert_string_equal(rules->items[0].topics[TOPIC_KIND].names.items[0], "user");
    rules_free(rules);
}

TEST(data_sets_are_allowed_only_by_name_or_label)
{
    static const struct {
        const char *text;
        bool classified;
        enum judgement judgement;
    } cases[] = {
        {HEAD "  allow: {}", false, JUDGED_UNDECIDED},
        {HEAD "  allow: {datasets: maps}", false, JUDGED_UNDECIDED},
        {HEAD "  allow: {datasets: [maps, pay]}", true, JUDGED_ALLOWED},
        {HEAD "  allow: {labels: public}", false, JUDGED_ALLOWED},
        {HEAD "  allow: {labels: public}", true, JUDGED_UNDECIDED},
        {HEAD "  allow: {datasets: '*'}\n- {name: b, forbid: {datasets: pay}}", false,
         JUDGED_FORBIDDEN},
        {HEAD "  allow: {datasets: '*'}\n- {name: b, forbid: {labels: classified}}", true,
         JUDGED_FORBIDDEN},
    };
    const char *names[] = {"maps", "pay"};
    struct caller caller = {.id = "key:1", .kind = CALLER_USER};
    struct job job = {.program.language = "c", .datasets = {names, 2}};
    struct petition petition = {.caller = &caller, .job = &job};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rules *rules = parse(cases[i].text);
        job.classified = cases[i].classified;
        assert_int_equal(rules_decide(rules, &petition).judgement, cases[i].judgement);
        rules_free(rules);
    }
    caller.episode = (struct episode_scope){.id = "e", .datasets = "maps payroll"};
    assert_string_equal(rules_decide(NULL, &petition).outside, "pay");
}

TEST(a_container_is_only_for_trusted_code_or_wasm)
{
    struct rules *rules = parse(HEAD "  allow: {kind: service}\n  tier: container\n"
                                     "- {name: b, allow: {language: wasm}, tier: container}\n"
                                     "- {name: c, allow: {}}");
    struct caller caller = {.id = "key:1", .kind = CALLER_SERVICE};
    struct checker checker = {.program.language = "c"};
    struct job job = {.program.language = "wasm", .checker = &checker};
    struct petition petition = {.caller = &caller, .job = &job};
    assert_int_equal(rules_decide(rules, &petition).tier, TIER_CONTAINER);
    job.suite_owner = "key:2";
    assert_int_equal(rules_decide(rules, &petition).tier, TIER_GVISOR);
    job.suite_owner = NULL;
    caller.episode.id[0] = 'e';
    assert_int_equal(rules_decide(rules, &petition).tier, TIER_GVISOR);
    job.checker = NULL;
    assert_int_equal(rules_decide(rules, &petition).tier, TIER_CONTAINER);
    job.observe = true;
    assert_int_equal(rules_decide(rules, &petition).tier, TIER_GVISOR);
    petition.asks_tier = true;
    petition.tier = TIER_MICROVM;
    assert_int_equal(rules_decide(rules, &petition).judgement, JUDGED_UNFIT_TIER);
    rules_free(rules);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_file_is_refused_by_line),
        cmocka_unit_test(a_file_from_windows_reads_the_same),
        cmocka_unit_test(data_sets_are_allowed_only_by_name_or_label),
        cmocka_unit_test(a_container_is_only_for_trusted_code_or_wasm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
