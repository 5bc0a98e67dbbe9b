/* A worker's hold on its machine: the data folder, the images and the cgroups.
 * Start: host_open, pool_new. Stop: release every sandbox, pool_free, host_close. */
#ifndef STOCKADE_WORKER_HOST_H
#define STOCKADE_WORKER_HOST_H

#include "worker/image.h"

struct event_base;
struct host;
struct launcher;

/* Blocks while it locks the data folder, loads the images, sweeps up after a crashed predecessor,
 * makes its cgroups and proves in a sandbox that the memory limit bites. It forks, so call it
 * before starting threads. It does not run base, which it borrows. SIGPIPE must be ignored, and
 * nothing else may wait for this process's children. The error says what is missing; -EINVAL is a
 * bad setting. */
int host_open(struct host **out, struct event_base *base, const struct config *config,
              struct error *err);
/* Blocks until every sandbox, process and cgroup is gone. Call it after the event loop has ended
 * and before base is freed. Accepts NULL. */
void host_close(struct host *host);

const struct images *host_images(const struct host *host);
size_t host_slots(const struct host *host); /* worker.slots, with 0 resolved. */
/* Absolute. The names "lock", "cgroups.json" and "sandbox" in it are taken. */
const char *host_data_dir(const struct host *host);
/* The folder of the cgroup that holds this worker's sandboxes (with v1, the memory controller's).
 * Its last part is the same in each hierarchy, and unique to this run of the worker. */
const char *host_cgroup(const struct host *host);
int host_cgroup_version(const struct host *host);
struct texts host_tiers(const struct host *host); /* The names of those that it offers. */
/* "runsc 20240729" with one tier. With more, "gvisor: runsc 20240729; container: ...". */
const char *host_runtime(const struct host *host);

/* For the pool: how to boot each image in each tier. They live as long as host. */
const struct launcher *host_launchers(const struct host *host, size_t *count);
/* -ENOSPC if the data folder's disk is full. */
int host_check_disk(const struct host *host, struct error *err);

#endif
