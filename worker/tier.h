/* A kind of sandbox. A tier only says how to start one: its process gets a cgroup, namespaces and
 * pipes from worker/cell.c, and must run the guest with those pipes as its stdin and stdout. The
 * guest's program is its descriptor 3. */
#ifndef STOCKADE_WORKER_TIER_H
#define STOCKADE_WORKER_TIER_H

#include "worker/manifest.h"

/* An empty in-memory folder that only the tier's process sees, and that goes with it. It hides the
 * host's cgroups, and is short enough to hold a socket. */
#define TIER_STATE_FOLDER "/sys/fs/cgroup"

struct tier_runtime {
    const char *program; /* An absolute path. */
    const char *version; /* For people. */
    const void *own;     /* Whatever else the tier found. */
};

/* One kind of sandbox, as this worker starts it. */
struct tier_plan {
    struct manifest_boot boot;
    struct tier_runtime runtime;
    const char *folder;        /* For what the tier prepares. */
    const char *guest_folder;  /* Holds `guest`. */
    bool foreign_guest;        /* It is the setting worker.guest, and may need to have a path. */
    const char *places;        /* Holds data/NAME, empty, for each data set; or NULL. */
    const char *trace_session; /* The file that says what to trace; or NULL. */
};

struct tier {
    const char *name;
    /* Finds the tier's program and checks its version. */
    int (*locate)(const struct config *config, struct arena *arena, struct tier_runtime *runtime,
                  struct error *err);
    /* Writes what all sandboxes of this kind share. */
    int (*prepare)(const struct tier_plan *plan, struct error *err);
    /* The words that start one, ending with NULL. id is never used again. */
    char **(*command)(const struct tier_plan *plan, const char *id, struct arena *arena);
    bool shares_kernel; /* With the host. */
    uint32_t margin_mb; /* Added to the host's memory limit, where the guest has a tighter one. */
};

extern const struct tier *const tiers[]; /* The default comes first. Ends with NULL. */

const struct tier *tier_find(const char *name); /* NULL finds the default. */
/* Pure. -EACCES if the tier is too weak for such a caller's program, whatever a broker decided. */
int tier_admit(const struct tier *tier, enum caller_kind kind, const char *language,
               struct error *err);

#endif
