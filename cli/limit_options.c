#include "cli/limit_options.h"

#include <errno.h>

#include "core/text.h"
#include "core/tier_rank.h"

const struct command_option limit_options[] = {
    {.name = "cpu-ms", .value = "N", .help = "CPU time for each test"},
    {.name = "wall-ms", .value = "N", .help = "Time on the clock for each test"},
    {.name = "memory-mb", .value = "N", .help = "Memory that the program may touch"},
    {.name = "output-kb", .value = "N", .help = "The most output on each stream"},
    {0},
};

const struct command_option tier_options[] = {
    {.name = "tier", .value = "NAME", .help = "Ask for a stronger wall: gvisor or microvm"},
    {0},
};

int tier_options_apply(json_t *job, const struct invocation *call, struct error *err)
{
    const char *tier = command_option(call, "tier");
    if (tier && text_find(tier_names, TIER_RANKS, tier) < 0)
        return error_set(err, EINVAL, "--tier must be container, gvisor or microvm");
    if (tier && job)
        json_object_set_new(job, "tier", json_string(tier));
    return 0;
}

static bool read_one(const struct invocation *call, const char *name, uint64_t max, uint32_t *limit,
                     struct error *err)
{
    uint64_t value = *limit;
    bool valid = command_number(call, name, 1, max, &value, err) == 0;
    *limit = (uint32_t)value;
    return valid;
}

int limit_options_read(struct limits *limits, const struct invocation *call, struct error *err)
{
    bool valid = read_one(call, "cpu-ms", JOB_MAX_CPU_MS, &limits->cpu_ms, err) &&
                 read_one(call, "wall-ms", JOB_MAX_WALL_MS, &limits->wall_ms, err) &&
                 read_one(call, "memory-mb", JOB_MAX_MEMORY_MB, &limits->memory_mb, err) &&
                 read_one(call, "output-kb", JOB_MAX_OUTPUT_KB, &limits->output_kb, err);
    return valid ? 0 : -EINVAL;
}

static void add_one(json_t *object, const char *key, uint32_t limit)
{
    if (limit)
        json_object_set_new(object, key, json_integer(limit));
}

json_t *limit_options_json(const struct limits *limits)
{
    json_t *object = json_object();
    add_one(object, "cpu_ms", limits->cpu_ms);
    add_one(object, "wall_ms", limits->wall_ms);
    add_one(object, "memory_mb", limits->memory_mb);
    add_one(object, "output_kb", limits->output_kb);
    return object;
}
