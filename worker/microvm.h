/* The microvm tier: a Linux kernel for each sandbox, on QEMU's microvm machine. Experimental. */
#ifndef STOCKADE_WORKER_MICROVM_H
#define STOCKADE_WORKER_MICROVM_H

#include "worker/tier.h"

extern const struct tier microvm_tier;

#endif
