#include "core/text.h"
#include "quotas/episode.h"
#include "quotas/records.h"
#include "quotas/rules.h"

const char *const sink_names[] = {"webhook", "example", "cache", NULL};
const char *const fallback_names[] = {"error", "notify", "terminate", NULL};
const char *const figure_names[] = {"program_kb", "data_kb",   "tests",     "cpu_ms",
                                    "wall_ms",    "memory_mb", "output_kb", NULL};
const char *const label_names[] = {"public", "classified", NULL};

/* A job in the terms of rules. */
struct facts {
    struct texts topics[TOPICS];
    uint64_t figures[FIGURES];
    const char *callers[2], *languages[2], *sinks[SINKS];
};

static uint64_t to_kb(uint64_t bytes)
{
    return (bytes + KIB - 1) / KIB;
}

static uint64_t data_size(const struct data *data)
{
    return data->blob ? data->size : data->bytes.len;
}

/* A checker is the caller's code too, so the larger of each pair of figures counts. */
static void measure(const struct job *job, uint64_t figures[FIGURES])
{
    const struct checker *checker = job->checker ? job->checker : &(struct checker){0};
    uint64_t checker_bytes = 0, data_bytes = 0;
    for (size_t i = 0; i < checker->program.file_count; i++)
        checker_bytes += checker->program.files[i].content.len;
    for (size_t i = 0; i < job->test_count; i++)
        data_bytes += data_size(&job->tests[i].input) + data_size(&job->tests[i].expected);
    figures[FIGURE_PROGRAM_KB] = to_kb(MAX(job->program_bytes, checker_bytes));
    figures[FIGURE_DATA_KB] = to_kb(data_bytes);
    figures[FIGURE_TESTS] = job->test_count;
    figures[FIGURE_CPU_MS] = MAX(job->limits.cpu_ms, checker->limits.cpu_ms);
    figures[FIGURE_WALL_MS] = MAX(job->limits.wall_ms, checker->limits.wall_ms);
    figures[FIGURE_MEMORY_MB] = MAX(job->limits.memory_mb, checker->limits.memory_mb);
    figures[FIGURE_OUTPUT_KB] = MAX(job->limits.output_kb, checker->limits.output_kb);
}

/* A key also goes by its name, which follows its id in `who`. Nobody else's text can pass for one.
 */
static const char *other_name(const struct caller *caller)
{
    size_t id_len = strlen(caller->id);
    bool is_key = text_starts_with(caller->id, KEY_CALLER_PREFIX) &&
                  text_starts_with(caller->who, caller->id) && caller->who[id_len] == ':';
    return is_key ? caller->who + id_len + 1 : caller->who;
}

static void gather(const struct petition *petition, struct facts *facts)
{
    const struct job *job = petition->job;
    const struct caller *caller = petition->caller;
    *facts = (struct facts){
        .callers = {caller->id, other_name(caller)},
        .languages = {job->program.language, job->checker ? job->checker->program.language : NULL},
    };
    size_t sinks = 0;
    for (unsigned sink = 0; sink < SINKS; sink++)
        if (petition->sinks & (1U << sink))
            facts->sinks[sinks++] = sink_names[sink];
    facts->topics[TOPIC_CALLER] = (struct texts){facts->callers, 2};
    facts->topics[TOPIC_KIND] = (struct texts){&caller_kind_names[caller->kind], 1};
    facts->topics[TOPIC_LANGUAGE] = (struct texts){facts->languages, job->checker ? 2 : 1};
    facts->topics[TOPIC_DATASETS] = job->datasets;
    facts->topics[TOPIC_LABELS] =
        (struct texts){&label_names[job->classified], job->datasets.count > 0};
    facts->topics[TOPIC_SINKS] = (struct texts){facts->sinks, sinks};
    measure(job, facts->figures);
}

static size_t count_listed(struct texts listed, struct texts present)
{
    bool any = text_find(listed.items, listed.count, "*") >= 0;
    size_t count = 0;
    for (size_t i = 0; i < present.count; i++)
        count += any || text_find(listed.items, listed.count, present.items[i]) >= 0;
    return count;
}

/* All that the job uses must be listed. Data sets are the one thing that silence does not allow. */
static bool allows(const struct rule *rule, const struct facts *facts)
{
    for (int topic = 0; topic < TOPICS; topic++) {
        struct texts present = facts->topics[topic];
        size_t needed = topic == TOPIC_CALLER ? 1 : present.count;
        if (rule->topics[topic].given && count_listed(rule->topics[topic].names, present) < needed)
            return false;
    }
    for (int figure = 0; figure < FIGURES; figure++)
        if (rule->figures[figure].given && facts->figures[figure] > rule->figures[figure].value)
            return false;
    return facts->topics[TOPIC_DATASETS].count == 0 || rule->topics[TOPIC_DATASETS].given ||
           rule->topics[TOPIC_LABELS].given;
}

/* For each condition, one listed thing or one figure that is too high is enough. */
static bool forbids(const struct rule *rule, const struct facts *facts)
{
    for (int topic = 0; topic < TOPICS; topic++)
        if (rule->topics[topic].given &&
            count_listed(rule->topics[topic].names, facts->topics[topic]) == 0)
            return false;
    bool has_figure = false;
    for (int figure = 0; figure < FIGURES; figure++) {
        has_figure |= rule->figures[figure].given;
        if (rule->figures[figure].given && facts->figures[figure] > rule->figures[figure].value)
            return true;
    }
    return !has_figure;
}

/* What a token's holder sends is not the key's own code, and neither is a stranger's checker. */
static bool may_share_kernel(const struct petition *petition, const struct facts *facts)
{
    static const char *const wasm = "wasm";
    const struct caller *caller = petition->caller;
    const struct job *job = petition->job;
    struct texts languages = facts->topics[TOPIC_LANGUAGE];
    if (count_listed((struct texts){&wasm, 1}, languages) == languages.count)
        return true;
    bool foreign_checker =
        job->checker && job->suite_owner && strcmp(job->suite_owner, caller->id) != 0;
    return (caller->kind == CALLER_SERVICE || caller->kind == CALLER_ADMIN) &&
           !caller->episode.id[0] && !foreign_checker;
}

static const char *find_outside(const struct episode_scope *scope, const struct facts *facts)
{
    struct texts languages = facts->topics[TOPIC_LANGUAGE], sets = facts->topics[TOPIC_DATASETS];
    if (!scope->id[0])
        return NULL;
    for (size_t i = 0; scope->languages[0] && i < languages.count; i++)
        if (!episode_lists(scope->languages, languages.items[i]))
            return languages.items[i];
    for (size_t i = 0; i < sets.count; i++)
        if (!episode_lists(scope->datasets, sets.items[i]))
            return sets.items[i];
    return NULL;
}

static const struct rule *find_rule(const struct rules *rules, bool forbidding,
                                    const struct petition *petition, const struct facts *facts)
{
    for (size_t i = 0; rules && i < rules->count; i++) {
        const struct rule *rule = &rules->items[i];
        if (rule->forbids != forbidding)
            continue;
        if (forbidding ? forbids(rule, facts)
                       : allows(rule, facts) &&
                             (rule->tier != TIER_CONTAINER || may_share_kernel(petition, facts)))
            return rule;
    }
    return NULL;
}

struct decision rules_decide(const struct rules *rules, const struct petition *petition)
{
    struct facts facts;
    gather(petition, &facts);
    const char *outside = find_outside(&petition->caller->episode, &facts);
    if (outside)
        return (struct decision){JUDGED_OUT_OF_SCOPE, NULL, TIER_GVISOR, outside};

    const struct rule *allowing = find_rule(rules, false, petition, &facts);
    enum tier_rank least = allowing ? allowing->tier : TIER_GVISOR;
    bool needs_gvisor = petition->job->observe || petition->job->datasets.count;
    least = needs_gvisor ? MAX(least, TIER_GVISOR) : least;
    enum tier_rank tier = petition->asks_tier ? MAX(petition->tier, least) : least;
    facts.topics[TOPIC_TIER] = (struct texts){&tier_names[tier], 1};
    const struct rule *forbidding = find_rule(rules, true, petition, &facts);
    if (forbidding)
        return (struct decision){JUDGED_FORBIDDEN, forbidding, tier, NULL};
    if (rules && !allowing)
        return (struct decision){JUDGED_UNDECIDED, NULL, tier, NULL};
    if (needs_gvisor && tier != TIER_GVISOR)
        return (struct decision){JUDGED_UNFIT_TIER, allowing, tier, NULL};
    bool weaker = petition->asks_tier && petition->tier < least;
    return (struct decision){weaker ? JUDGED_WEAKER_TIER : JUDGED_ALLOWED, allowing, tier, NULL};
}
