/* Limits and measures one step after another in a sandbox's cgroup. */
#ifndef STOCKADE_WORKER_METER_H
#define STOCKADE_WORKER_METER_H

#include "worker/cgroup.h"
#include "worker/sandbox.h"

/* The memory limit while a sandbox boots, and what is added to it between steps. */
#define METER_IDLE_BYTES (1536 * (uint64_t)MIB)

/* gVisor hands a finished step's memory back a little later. Until then it would pass for the
 * sandbox's own, and the next step would get it as a gift. */
struct settling {
    bool known;
    uint64_t resting_bytes; /* Shared memory with no program running, less what files hold. */
    bool waiting;
    uint64_t lowest_bytes, lowest_cpu_us, lowest_at_us;
};

struct settling_sample {
    uint64_t shared_bytes, file_bytes, cpu_us, now_us;
};

/* Pure: whether the sandbox is down to its own use, or has stopped coming down. */
bool settling_is_over(struct settling *settling, struct settling_sample sample);
/* Pure: the cgroup's limit for a step. */
uint64_t meter_limit_bytes(uint64_t own_bytes, const struct step_limits *limits);

struct meter {
    const struct cgroup *group;
    uint32_t margin_mb; /* The tier's. */
    struct settling settling;
    bool running, out_of_memory, counts_waiting;
    uint64_t own_bytes, limit_bytes, start_us, start_cpu_us, start_waited_us;
    struct sandbox_usage usage;
    uint64_t early_bytes, early_cpu_us; /* What the next step's process has used already. */
};

/* Around the start of a process that then waits for its step, so that the step pays for it. A
 * refill on a busy host is dear, so the step pays at most max_cpu_ms. */
void meter_begin_early(struct meter *meter);
void meter_end_early(struct meter *meter, uint64_t max_cpu_ms);

/* Puts the step's memory limit on and starts its clocks. -EAGAIN: not settled, so try again soon.
 * file_bytes is the guest's word. A lie can only make the wait shorter or longer. */
int meter_start(struct meter *meter, const struct step_limits *limits, uint64_t file_bytes,
                struct error *err);
void meter_sample(struct meter *meter); /* Now and then while a step runs. */
void meter_stop(struct meter *meter);   /* Stops the clocks. */
int meter_lift_limit(struct meter *meter, struct error *err);

struct sandbox_usage meter_usage(struct meter *meter);
bool meter_out_of_memory(struct meter *meter);
uint64_t meter_starved_us(struct meter *meter);

#endif
