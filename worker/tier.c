#include "worker/tier.h"

#include <errno.h>

#include "worker/container.h"
#include "worker/microvm.h"
#include "worker/runsc.h"

const struct tier *const tiers[] = {&runsc_tier, &container_tier, &microvm_tier, NULL};

const struct tier *tier_find(const char *name)
{
    const struct tier *const *tier = tiers;
    while (*tier && name && strcmp((*tier)->name, name) != 0)
        tier++;
    return *tier;
}

int tier_admit(const struct tier *tier, enum caller_kind kind, const char *language,
               struct error *err)
{
    if (!tier->shares_kernel || kind == CALLER_SERVICE || kind == CALLER_ADMIN ||
        strcmp(language, "wasm") == 0)
        return 0;
    return error_set(err, EACCES, "the tier %s is only for a service, an admin or wasm",
                     tier->name);
}
