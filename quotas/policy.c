#include "quotas/policy.h"

#include <errno.h>
#include <stdio.h>

#include "core/text.h"

enum { BILLION = 1000000000, NAME_SIZE = 128 };
enum rule_type { RULE_U64, RULE_U32, RULE_FLAG };

#define AT(member) offsetof(struct allowance, member)

static const struct rule {
    const char *name;
    enum rule_type type;
    bool only_counted;
    size_t offset;
    uint64_t min, max;
    uint64_t initial[CALLER_KINDS]; /* Anonymous, user, service, admin. */
} rules[] = {
    {"daily", RULE_U64, true, AT(daily), 0, BILLION, {50, 1000, 0, 10000000}},
    {"per_minute", RULE_U64, true, AT(per_minute), 0, BILLION, {10, 120, 0, 1000000}},
    {"in_flight", RULE_U64, false, AT(in_flight), 0, BILLION, {2, 50, 10000, 100000}},
    {"program_kb", RULE_U64, false, AT(program_kb), 1, 65536, {32, 256, 4096, 16384}},
    {"tests", RULE_U64, false, AT(tests), 1, JOB_MAX_TESTS, {10, 1000, 10000, 10000}},
    {"data_kb", RULE_U64, false, AT(data_kb), 0, 262144, {64, 8192, 32768, 65536}},
    {"storage_mb", RULE_U64, false, AT(storage_mb), 0, 16777216, {0, 64, 1024, 16384}},
    {"max_cpu_ms",
     RULE_U32,
     false,
     AT(ceiling.cpu_ms),
     1,
     JOB_MAX_CPU_MS,
     {2000, 15000, 60000, JOB_MAX_CPU_MS}},
    {"max_wall_ms",
     RULE_U32,
     false,
     AT(ceiling.wall_ms),
     1,
     JOB_MAX_WALL_MS,
     {6000, 45000, 180000, JOB_MAX_WALL_MS}},
    {"max_memory_mb",
     RULE_U32,
     false,
     AT(ceiling.memory_mb),
     1,
     JOB_MAX_MEMORY_MB,
     {256, 1024, 4096, JOB_MAX_MEMORY_MB}},
    {"max_output_kb",
     RULE_U32,
     false,
     AT(ceiling.output_kb),
     1,
     JOB_MAX_OUTPUT_KB,
     {256, 16384, 65536, JOB_MAX_OUTPUT_KB}},
    {"retain", RULE_FLAG, false, AT(retain), 0, 1, {0, 0, 0, 0}},
    {"clearance", RULE_FLAG, false, AT(clearance), 0, 1, {0, 0, 0, 0}},
};

/* Not part of an allowance, but read and stored like one. */
static const struct rule enabled_rule = {"enabled", RULE_FLAG, .max = 1};

static bool is_for_keys(const struct rule *rule)
{
    return rule->offset == AT(clearance);
}

static void rule_put(const struct rule *rule, struct allowance *allowance, uint64_t value)
{
    void *member = (char *)allowance + rule->offset;
    if (rule->type == RULE_U64)
        *(uint64_t *)member = value;
    else if (rule->type == RULE_U32)
        *(uint32_t *)member = (uint32_t)value;
    else
        *(bool *)member = value != 0;
}

static uint64_t rule_get(const struct rule *rule, const struct allowance *allowance)
{
    const void *member = (const char *)allowance + rule->offset;
    if (rule->type == RULE_U64)
        return *(const uint64_t *)member;
    return rule->type == RULE_U32 ? *(const uint32_t *)member : *(const bool *)member;
}

static json_t *rule_json(const struct rule *rule, uint64_t value)
{
    return rule->type == RULE_FLAG ? json_boolean(value) : json_integer((json_int_t)value);
}

/* Leaves *value alone unless the record holds a valid one. */
static bool rule_stored(const struct rule *rule, const redisReply *record, const char *group,
                        uint64_t *value)
{
    char name[NAME_SIZE];
    snprintf(name, sizeof(name), "%s.%s", group, rule->name);
    uint64_t stored;
    if (!text_to_number(redis_span(redis_field(record, name)), rule->max, &stored) ||
        stored < rule->min)
        return false;
    *value = stored;
    return true;
}

struct allowance policy_resolve(enum caller_kind kind, const redisReply *settings,
                                const redisReply *key)
{
    struct allowance allowance = {.counted = kind != CALLER_SERVICE};
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        uint64_t value = rule->initial[kind];
        if (!rule_stored(rule, key, POLICY_OVERRIDES, &value) && !is_for_keys(rule))
            rule_stored(rule, settings, caller_kind_names[kind], &value);
        rule_put(rule, &allowance, value);
    }
    return allowance;
}

bool policy_admits_anonymous(const redisReply *settings)
{
    uint64_t enabled = 0;
    rule_stored(&enabled_rule, settings, caller_kind_names[CALLER_ANONYMOUS], &enabled);
    return enabled;
}

json_t *policy_allowance_json(const struct allowance *allowance)
{
    json_t *object = json_object();
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (is_for_keys(rule) ? rule_get(rule, allowance)
                              : allowance->counted || !rule->only_counted)
            json_object_set_new(object, rule->name, rule_json(rule, rule_get(rule, allowance)));
    }
    return object;
}

json_t *policy_settings_json(const redisReply *settings)
{
    json_t *object = json_object();
    for (enum caller_kind kind = 0; kind < CALLER_KINDS; kind++) {
        json_t *group = json_object();
        if (kind == CALLER_ANONYMOUS)
            json_object_set_new(group, "enabled", json_boolean(policy_admits_anonymous(settings)));
        struct allowance allowance = policy_resolve(kind, settings, NULL);
        json_object_update_new(group, policy_allowance_json(&allowance));
        json_object_set_new(object, caller_kind_names[kind], group);
    }
    return object;
}

json_t *policy_overrides_json(const redisReply *key)
{
    json_t *object = json_object();
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        uint64_t value;
        if (rule_stored(rule, key, POLICY_OVERRIDES, &value))
            json_object_set_new(object, rule->name, rule_json(rule, value));
    }
    return object;
}

static const struct rule *rule_find(const char *group, const char *name)
{
    if (strcmp(group, caller_kind_names[CALLER_ANONYMOUS]) == 0 &&
        strcmp(name, enabled_rule.name) == 0)
        return &enabled_rule;
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (strcmp(rule->name, name) == 0)
            return rule;
    }
    return NULL;
}

static int read_value(const struct rule *rule, const char *field, const json_t *value,
                      json_t *changes, struct error *err)
{
    json_int_t number = json_is_true(value) ? 1 : json_integer_value(value);
    if (json_is_null(value)) {
        json_object_set_new(changes, field, json_string(""));
        return 0;
    }
    if (rule->type == RULE_FLAG && !json_is_boolean(value))
        return error_field(err, EINVAL, field, "must be true or false");
    if (rule->type != RULE_FLAG && (!json_is_integer(value) || number < (json_int_t)rule->min ||
                                    number > (json_int_t)rule->max))
        return error_field(err, EINVAL, field, "must be a whole number from %llu to %llu",
                           (unsigned long long)rule->min, (unsigned long long)rule->max);
    json_object_set_new(changes, field, json_sprintf("%lld", (long long)number));
    return 0;
}

static int read_group(const char *group, const json_t *values, json_t *changes, struct error *err)
{
    if (!json_is_object(values))
        return error_field(err, EINVAL, group, "must be an object");
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)values, name, value)
    {
        AUTO_FREE char *field = memory_format("%s.%s", group, name);
        const struct rule *rule = rule_find(group, name);
        if (!rule)
            return error_field(err, EINVAL, field, "unknown field");
        if (is_for_keys(rule) && strcmp(group, POLICY_OVERRIDES) != 0)
            return error_field(err, EINVAL, field, "can be given only to a key, as an override");
        if (rule->only_counted && strcmp(group, caller_kind_names[CALLER_SERVICE]) == 0)
            return error_field(err, EINVAL, field, "a service is never counted");
        int result = read_value(rule, field, value, changes, err);
        if (result < 0)
            return result;
    }
    return 0;
}

int policy_read_settings(const json_t *patch, json_t *changes, struct error *err)
{
    const char *kind;
    json_t *values;
    json_object_foreach((json_t *)patch, kind, values)
    {
        if (text_find(caller_kind_names, CALLER_KINDS, kind) < 0)
            return error_field(err, EINVAL, kind,
                               "unknown field; use anonymous, user, service or admin");
        int result = read_group(kind, values, changes, err);
        if (result < 0)
            return result;
    }
    return 0;
}

int policy_read_overrides(const json_t *overrides, json_t *changes, struct error *err)
{
    return read_group(POLICY_OVERRIDES, overrides, changes, err);
}
