/* All that a sandbox is told, derived by pure functions. Of a request, only range-checked integers
 * reach a limit, and only file names, args and the compiler options that language_check_options
 * has allowed reach a command, as whole words. */
#ifndef STOCKADE_WORKER_MANIFEST_H
#define STOCKADE_WORKER_MANIFEST_H

#include "core/dataset.h"
#include "core/grant.h"
#include "worker/frame.h"
#include "worker/image.h"

/* What is fixed when a sandbox boots, and so the key of the warm pool. */
struct manifest_boot {
    const struct image *image;
    const struct tier *tier;
    uint32_t job_mb, build_mb, work_mb, tmp_mb, shm_mb; /* The in-memory file systems. */
    uint32_t host_tasks; /* A backstop on the host's threads, far above a step's processes. */
    /* With either of these the sandbox is not from the pool: see bespoke.h. */
    struct datasets datasets;
    bool observe;
};

struct manifest {
    struct manifest_boot boot;
    struct step_limits compile, test;
};

/* One process to start in a sandbox. */
struct step {
    enum step_role role;
    struct texts command, env;
    struct step_limits limits;
    const char *artifact; /* The path whose size is reported afterwards, or NULL. */
    /* Files to send back afterwards, relative to /work: at most FRAME_MAX_COLLECTED. */
    struct texts collect;
    bool harness;     /* It also gets STREAM_REQUEST as fd 3 and STREAM_REPLY as fd 4. */
    bool interactive; /* Output is relayed at once, not gathered for a few milliseconds. */
};

enum manifest_command { MANIFEST_COMPILE, MANIFEST_RUN, MANIFEST_SHARED };

struct manifest_boot manifest_boot(const struct image *image, const struct tier *tier);
/* -EINVAL: an unknown tier (NULL is the default one), or a limit that is out of range. */
int manifest_derive(struct manifest *manifest, const struct image *image, const char *tier,
                    enum caller_kind kind, const struct limits *limits, struct error *err);
/* What it grants, for the job's manifest. */
struct grant manifest_grant(const struct manifest *manifest, const struct limits *limits);
/* The language's command and environment with their placeholders filled in. program->args and then
 * more_args follow a run or shared command. The command is empty where the language has none.
 * The caller may then set collect and interactive. The result lives in arena and program. */
struct step manifest_step(const struct manifest *manifest, enum manifest_command which,
                          const struct program *program, struct texts more_args,
                          struct arena *arena);

#endif
