#include "worker/meter.h"

#include <errno.h>

#include "core/clock.h"

enum {
    SETTLED_WITHIN_BYTES = 4 * 1024 * 1024,
    /* With this much CPU spent and nothing handed back, nothing is going to be. It is CPU time
     * because on a busy host the sandbox may not have run at all. */
    SETTLING_CPU_US = 20000,
    SETTLING_MAX_US = 10000000,
    /* gVisor's own needs for a process, and its page tables. */
    STEP_SLACK_BYTES = 8 * 1024 * 1024,
    PAGE_TABLE_SHARE = 128,
    /* Reading the time spent waiting is slow, so short steps go without. */
    COUNT_WAITING_AFTER_US = 100000,
};

bool settling_is_over(struct settling *settling, struct settling_sample sample)
{
    uint64_t bytes = sample.shared_bytes - MIN(sample.file_bytes, sample.shared_bytes);
    if (settling->known && bytes <= settling->resting_bytes + SETTLED_WITHIN_BYTES) {
        bytes = MIN(bytes, settling->resting_bytes);
    } else if (settling->known) {
        if (!settling->waiting || bytes < settling->lowest_bytes)
            *settling = (struct settling){true,  settling->resting_bytes, true,
                                          bytes, sample.cpu_us,           sample.now_us};
        if (sample.cpu_us - settling->lowest_cpu_us < SETTLING_CPU_US &&
            sample.now_us - settling->lowest_at_us < SETTLING_MAX_US)
            return false;
    }
    *settling = (struct settling){.known = true, .resting_bytes = bytes};
    return true;
}

uint64_t meter_limit_bytes(uint64_t own_bytes, const struct step_limits *limits)
{
    uint64_t allowance = ((uint64_t)limits->memory_mb + limits->overhead_mb) * MIB;
    return own_bytes + allowance + allowance / PAGE_TABLE_SHARE + STEP_SLACK_BYTES;
}

/* Where this fails, so does meter_start. */
static struct settling_sample read_now(const struct meter *meter, uint64_t *held_bytes)
{
    struct cgroup_memory memory = {0};
    struct settling_sample sample = {.now_us = clock_us()};
    struct error err;
    if (cgroup_memory(meter->group, &memory, &err) == 0)
        cgroup_cpu_us(meter->group, &sample.cpu_us, &err);
    sample.shared_bytes = memory.shared;
    *held_bytes = memory.held;
    return sample;
}

void meter_begin_early(struct meter *meter)
{
    struct settling_sample sample = read_now(meter, &meter->own_bytes);
    settling_is_over(&meter->settling, sample);
    meter->start_cpu_us = sample.cpu_us;
}

void meter_end_early(struct meter *meter, uint64_t max_cpu_ms)
{
    uint64_t held_bytes = 0, cpu_us = read_now(meter, &held_bytes).cpu_us;
    meter->early_bytes = held_bytes - MIN(meter->own_bytes, held_bytes);
    meter->early_cpu_us = MIN(cpu_us - MIN(meter->start_cpu_us, cpu_us), max_cpu_ms * 1000);
}

int meter_start(struct meter *meter, const struct step_limits *limits, uint64_t file_bytes,
                struct error *err)
{
    struct cgroup_memory memory;
    uint64_t cpu_us = 0;
    int result = cgroup_memory(meter->group, &memory, err);
    if (result == 0)
        result = cgroup_cpu_us(meter->group, &cpu_us, err);
    if (result < 0)
        return result;
    struct settling_sample sample = {memory.shared, file_bytes, cpu_us, clock_us()};
    if (!meter->early_bytes && !settling_is_over(&meter->settling, sample))
        return -EAGAIN;
    memory.held -= MIN(meter->early_bytes, memory.held);
    cpu_us -= MIN(meter->early_cpu_us, cpu_us);

    /* Cached files are left out of the sandbox's own use. The kernel drops them before it kills
     * anything, so they neither count against the program nor give it more room. */
    uint64_t limit_bytes = meter_limit_bytes(memory.held, limits) + meter->margin_mb * MIB;
    result = cgroup_set_memory(meter->group, limit_bytes, err);
    if (result < 0)
        return result;
    *meter = (struct meter){
        .group = meter->group,
        .margin_mb = meter->margin_mb,
        .settling = meter->settling,
        .running = true,
        .own_bytes = memory.held,
        .limit_bytes = limit_bytes,
        .start_us = clock_us(),
        .start_cpu_us = cpu_us,
    };
    return 0;
}

void meter_sample(struct meter *meter)
{
    struct cgroup_memory memory;
    struct error err;
    if (cgroup_memory(meter->group, &memory, &err) == 0 && memory.held > meter->own_bytes)
        meter->usage.memory_kb =
            MAX(meter->usage.memory_kb, (memory.held - meter->own_bytes) / KIB);
    if (!meter->counts_waiting && clock_us() - meter->start_us >= COUNT_WAITING_AFTER_US) {
        meter->counts_waiting = true;
        meter->start_waited_us = cgroup_waited_us(meter->group);
    }
}

struct sandbox_usage meter_usage(struct meter *meter)
{
    uint64_t cpu_us = 0;
    struct error err;
    if (meter->running && cgroup_cpu_us(meter->group, &cpu_us, &err) == 0)
        meter->usage.cpu_us = cpu_us - meter->start_cpu_us;
    if (meter->running)
        meter->usage.wall_us = clock_us() - meter->start_us;
    return meter->usage;
}

void meter_stop(struct meter *meter)
{
    meter_usage(meter);
    meter->running = false;
}

int meter_lift_limit(struct meter *meter, struct error *err)
{
    /* Never below the step's limit: its memory may not be back yet. */
    return cgroup_set_memory(meter->group, meter->limit_bytes + METER_IDLE_BYTES, err);
}

bool meter_out_of_memory(struct meter *meter)
{
    uint64_t kills = 0;
    struct error err;
    if (meter->running && cgroup_oom_kills(meter->group, &kills, &err) == 0 && kills > 0)
        meter->out_of_memory = true;
    return meter->out_of_memory;
}

uint64_t meter_starved_us(struct meter *meter)
{
    if (!meter->running || !meter->counts_waiting)
        return 0;
    uint64_t waited_us = cgroup_waited_us(meter->group);
    waited_us -= MIN(meter->start_waited_us, waited_us);
    return MIN(waited_us, clock_us() - meter->start_us);
}
