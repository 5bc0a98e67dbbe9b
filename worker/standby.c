#include "worker/standby.h"

void standby_encode(const struct step *step, const char *assignment, struct buffer *out)
{
    AUTO_FREE const char **env = memory_new(step->env.count + 1, sizeof(*env));
    for (size_t i = 0; i < step->env.count; i++)
        env[i] = step->env.items[i];
    env[step->env.count] = assignment;
    buffer_truncate(out, 0);
    frame_encode(&(struct frame){.type = FRAME_STANDBY,
                                 .role = step->role,
                                 .command = step->command,
                                 .env = {env, step->env.count + 1},
                                 .harness = step->harness,
                                 .processes = step->limits.processes,
                                 .open_files = step->limits.open_files,
                                 .file_mb = step->limits.file_mb},
                 out);
}
