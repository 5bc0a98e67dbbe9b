/* The guest as the first process of a virtual machine, in the tier `microvm`. */
#ifndef STOCKADE_WORKER_GUEST_MACHINE_H
#define STOCKADE_WORKER_GUEST_MACHINE_H

#include <stdint.h>

#include "worker/guest/linux.h"

struct machine {
    int cgroups; /* The root of the machine's own cgroups, which programs cannot reach. */
    int step;
};

/* Loads the drivers, makes the worker's port stdin and stdout, and moves into the image. */
void machine_boot(struct machine *machine, char *const sizes[LINUX_SCRATCH_COUNT]);

/* The host limits what the monitor holds, and so cannot see a step use again what an earlier one
 * gave up. A cgroup inside closes that gap. Returns the file to which the step's process writes
 * "0" to join it. The caller closes it. With 0 bytes the limit comes later. */
int machine_begin_step(struct machine *machine, uint64_t memory_bytes);
void machine_limit_step(const struct machine *machine, uint64_t memory_bytes);
/* Once the step's processes are gone. Does not return if the step passed its limit. */
void machine_end_step(struct machine *machine);

#endif
