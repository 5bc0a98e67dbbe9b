#include "core/tier_rank.h"

#include <stddef.h>

const char *const tier_names[] = {"container", "gvisor", "microvm", NULL};
