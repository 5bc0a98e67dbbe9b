/* The container tier: bubblewrap's namespaces on the host's own kernel. The guest adds the user
 * namespace (worker/guest/linux.c) and the system call filter. */
#ifndef STOCKADE_WORKER_CONTAINER_H
#define STOCKADE_WORKER_CONTAINER_H

#include "worker/tier.h"

extern const struct tier container_tier;

#endif
