#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/dataset.h"
#include "core/language.h"
#include "core/text.h"
#include "core/yaml.h"
#include "quotas/rules.h"

enum { NAME_MAX_BYTES = 128 };

struct parser {
    const json_t *lines;
    size_t line; /* Of what was looked at last. */
    struct arena *arena;
    struct error *err;
};

/* An allowing rule's tier is not a condition, and stands beside `allow`. */
static const struct {
    const char *key;
    const char *const *choices; /* NULL for any name. */
} topics[TOPICS] = {
    [TOPIC_CALLER] = {"caller", NULL},     [TOPIC_KIND] = {"kind", caller_kind_names},
    [TOPIC_LANGUAGE] = {"language", NULL}, [TOPIC_TIER] = {"tier", tier_names},
    [TOPIC_DATASETS] = {"datasets", NULL}, [TOPIC_LABELS] = {"labels", label_names},
    [TOPIC_SINKS] = {"sinks", sink_names},
};

__attribute__((format(printf, 2, 3))) static int refuse(const struct parser *in, const char *fmt,
                                                        ...)
{
    char reason[sizeof(in->err->text)];
    va_list args;
    va_start(args, fmt);
    (void)vsnprintf(reason, sizeof(reason), fmt, args);
    va_end(args);
    return error_set(in->err, EINVAL, "line %zu: %s", in->line, reason);
}

/* Gives a map's member or NULL, and moves to its line. */
static json_t *visit(struct parser *in, const json_t *map, const char *key)
{
    size_t line = yaml_member_line(in->lines, map, key);
    in->line = line ? line : in->line;
    return json_object_get(map, key);
}

static json_t *visit_item(struct parser *in, const json_t *list, size_t index)
{
    size_t line = yaml_item_line(in->lines, list, index);
    in->line = line ? line : in->line;
    return json_array_get(list, index);
}

/* The index of text among names. */
static int choose(const struct parser *in, const char *what, const char *text,
                  const char *const *names)
{
    AUTO_BUFFER struct buffer known = {0};
    for (int i = 0; names[i]; i++) {
        if (text && strcmp(names[i], text) == 0)
            return i;
        buffer_format(&known, "%s%s", i ? ", " : "", names[i]);
    }
    return refuse(in, "%s \"%.64s\" is not one of: %s", what, text ? text : "",
                  buffer_text(&known));
}

static int check_keys(struct parser *in, json_t *map, const char *what, const char *const *keys)
{
    if (!json_is_object(map))
        return refuse(in, "%s must be a map of `key: value`", what);
    size_t line = in->line;
    for (void *at = json_object_iter(map); at; at = json_object_iter_next(map, at)) {
        visit(in, map, json_object_iter_key(at));
        if (choose(in, "the key", json_object_iter_key(at), keys) < 0)
            return -EINVAL;
    }
    in->line = line;
    return 0;
}

static int check_name(const struct parser *in, enum topic topic, const char *name)
{
    const char *key = topics[topic].key;
    if (!name || !name[0] || strlen(name) > NAME_MAX_BYTES)
        return refuse(in, "%s takes a name of 1 to %d bytes, or a list of them", key,
                      NAME_MAX_BYTES);
    if (strcmp(name, "*") == 0)
        return 0;
    if (topics[topic].choices)
        return choose(in, key, name, topics[topic].choices) < 0 ? -EINVAL : 0;
    /* Each would make a forbidding rule that silently never holds. */
    if (strpbrk(name, "*,"))
        return refuse(in, "%s \"%s\": write several names as [a, b]; \"*\" only stands alone", key,
                      name);
    if (topic == TOPIC_LANGUAGE && !language_id_is_valid(name))
        return refuse(in, "\"%s\" is not a language's id, such as python or cpp", name);
    if (topic == TOPIC_DATASETS && !dataset_name_is_valid(name))
        return refuse(in, "\"%s\" is not a data set's name, which is " DATASET_NAME_RULE, name);
    return 0;
}

static int read_topic(struct parser *in, const json_t *conditions, enum topic topic,
                      struct rule *rule)
{
    const json_t *value = visit(in, conditions, topics[topic].key);
    if (!value)
        return 0;
    size_t count = json_is_array(value) ? json_array_size(value) : 1;
    if (count == 0 && (rule->forbids || topic <= TOPIC_LANGUAGE))
        return refuse(in, "with an empty %s the rule never holds", topics[topic].key);
    const char **names = arena_new(in->arena, count, sizeof(*names));
    for (size_t i = 0; i < count; i++) {
        const json_t *item = json_is_array(value) ? visit_item(in, value, i) : value;
        names[i] = arena_string(in->arena, json_string_value(item));
        if (check_name(in, topic, names[i]) < 0)
            return -EINVAL;
    }
    rule->topics[topic].given = true;
    rule->topics[topic].names = (struct texts){names, count};
    return 0;
}

static int read_figures(struct parser *in, const json_t *conditions, struct rule *rule)
{
    const char *key = rule->forbids ? "above" : "at_most";
    json_t *map = visit(in, conditions, key);
    if (!map)
        return 0;
    if (check_keys(in, map, key, figure_names) < 0)
        return -EINVAL;
    if (json_object_size(map) == 0)
        return refuse(in, "%s names no figure", key);
    for (int figure = 0; figure < FIGURES; figure++) {
        const json_t *value = visit(in, map, figure_names[figure]);
        rule->figures[figure].given = value;
        if (value && !text_to_number(json_span(value), UINT32_MAX, &rule->figures[figure].value))
            return refuse(in, "%s must be a whole number in plain digits, at most %u",
                          figure_names[figure], UINT32_MAX);
    }
    return 0;
}

static int read_conditions(struct parser *in, const json_t *json, struct rule *rule)
{
    static const char *const allow_keys[] = {"caller", "kind",  "language", "datasets",
                                             "labels", "sinks", "at_most",  NULL};
    static const char *const forbid_keys[] = {"caller", "kind",  "language", "tier", "datasets",
                                              "labels", "sinks", "above",    NULL};
    const char *key = rule->forbids ? "forbid" : "allow";
    json_t *conditions = visit(in, json, key);
    if (!rule->forbids && visit(in, conditions, "tier"))
        return refuse(in, "the tier that a rule gives stands beside allow, not within it");
    int result = check_keys(in, conditions, key, rule->forbids ? forbid_keys : allow_keys);
    for (int topic = 0; topic < TOPICS && result == 0; topic++)
        result = read_topic(in, conditions, (enum topic)topic, rule);
    return result < 0 ? result : read_figures(in, conditions, rule);
}

static bool lists_only(const struct rule *rule, enum topic topic, const char *const *names,
                       size_t count)
{
    struct texts listed = rule->topics[topic].names;
    for (size_t i = 0; i < listed.count; i++)
        if (text_find(names, count, listed.items[i]) < 0)
            return false;
    return rule->topics[topic].given;
}

static int read_tier(struct parser *in, const json_t *json, struct rule *rule)
{
    static const char *const trusted[] = {"service", "admin"}, *const wasm[] = {"wasm"};
    const json_t *value = visit(in, json, "tier");
    if (value && rule->forbids)
        return refuse(in, "to forbid a tier, name it within forbid");
    int tier = value ? choose(in, "tier", json_string_value(value), tier_names) : TIER_GVISOR;
    if (tier < 0)
        return tier;
    rule->tier = (enum tier_rank)tier;
    if (tier == TIER_CONTAINER && !lists_only(rule, TOPIC_KIND, trusted, COUNT_OF(trusted)) &&
        !lists_only(rule, TOPIC_LANGUAGE, wasm, COUNT_OF(wasm)))
        return refuse(in, "container shares the host's kernel, so its rule must be limited to the "
                          "kinds service and admin, or to the language wasm");
    return 0;
}

static int read_rule(struct parser *in, json_t *json, struct rules *rules)
{
    static const char *const keys[] = {"name", "allow", "forbid", "tier", NULL};
    if (check_keys(in, json, "a rule", keys) < 0)
        return -EINVAL;
    struct rule *rule = &rules->items[rules->count];
    *rule = (struct rule){.line = in->line, .forbids = json_object_get(json, "forbid")};
    if (rule->forbids == (json_object_get(json, "allow") != NULL))
        return refuse(in, "a rule needs either allow or forbid");
    rule->name = arena_string(in->arena, json_string_value(visit(in, json, "name")));
    if (!rule->name || !rule->name[0] || strlen(rule->name) > NAME_MAX_BYTES)
        return refuse(in, "a rule needs a name of 1 to %d bytes", NAME_MAX_BYTES);
    for (size_t i = 0; i < rules->count; i++)
        if (strcmp(rules->items[i].name, rule->name) == 0)
            return refuse(in, "the rule on line %zu has the same name", rules->items[i].line);
    rules->count++;
    int result = read_conditions(in, json, rule);
    return result < 0 ? result : read_tier(in, json, rule);
}

static int read_file(struct parser *in, json_t *json, struct rules *rules)
{
    static const char *const keys[] = {"format", "fallback", "rules", NULL};
    uint64_t format = 0;
    if (!text_to_number(json_span(visit(in, json, "format")), UINT32_MAX, &format) || !format)
        return refuse(in, "a policy starts with `format: %d`", RULES_FORMAT);
    if (format > RULES_FORMAT)
        return refuse(in, "this version of Stockade reads up to format %d", RULES_FORMAT);
    if (check_keys(in, json, "a policy", keys) < 0)
        return -EINVAL;
    const json_t *value = visit(in, json, "fallback");
    int result = value ? choose(in, "fallback", json_string_value(value), fallback_names) : 0;
    if (result < 0)
        return result;
    rules->fallback = (enum fallback)result;

    const json_t *list = visit(in, json, "rules");
    if (!json_is_array(list) || json_array_size(list) > RULES_MAX_COUNT)
        return refuse(in, "a policy needs `rules`, a list of at most %d", RULES_MAX_COUNT);
    rules->items = arena_new(in->arena, json_array_size(list), sizeof(*rules->items));
    for (size_t i = 0; i < json_array_size(list); i++)
        if (read_rule(in, visit_item(in, list, i), rules) < 0)
            return -EINVAL;
    return 0;
}

int rules_parse(struct span text, struct rules **out, struct error *err)
{
    *out = NULL;
    AUTO_JSON json_t *json = NULL;
    AUTO_JSON json_t *lines = json_object();
    int result = yaml_to_json_with_lines(text, &json, lines, err);
    if (result < 0)
        return result;
    struct rules *rules = memory_new(1, sizeof(*rules));
    result = read_file(&(struct parser){lines, 1, &rules->arena, err}, json, rules);
    if (result < 0) {
        rules_free(rules);
        return result;
    }
    hash_hex(text, rules->sha256);
    *out = rules;
    return 0;
}

void rules_free(struct rules *rules)
{
    if (rules)
        arena_free(&rules->arena);
    free(rules);
}
