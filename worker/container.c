#include "worker/container.h"

#include <errno.h>
#include <unistd.h>

#include "worker/bubblewrap.h"

static int locate(const struct config *config, struct arena *arena, struct tier_runtime *runtime,
                  struct error *err)
{
    (void)config;
    int result = bubblewrap_find_program("bwrap", "bubblewrap", arena, runtime, err);
    if (result == 0)
        runtime->version = arena_format(arena, "bubblewrap %s", runtime->version);
    return result;
}

/* The guest starts as the host's root, and is trusted to give that up. */
static int prepare(const struct tier_plan *plan, struct error *err)
{
    return plan->foreign_guest ? error_set(err, EINVAL, "worker.guest works only with gvisor") : 0;
}

static void add_devices(struct bubblewrap *command)
{
    static const char *const devices[] = {"/dev/null", "/dev/zero", "/dev/full", "/dev/random",
                                          "/dev/urandom"};
    bubblewrap_add(command, "--tmpfs", "/dev", "--dir", "/dev/shm", NULL);
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        bubblewrap_add(command, "--dev-bind", devices[i], devices[i], NULL);
    bubblewrap_add(command, "--symlink", "/proc/self/fd", "/dev/fd", "--symlink", "/proc/self/fd/0",
                   "/dev/stdin", "--symlink", "/proc/self/fd/1", "/dev/stdout", "--symlink",
                   "/proc/self/fd/2", "/dev/stderr", NULL);
}

/* These describe the host, and any user may read them. Each reads as empty. */
static void add_masks(struct bubblewrap *command)
{
    static const char *const paths[] = {"/proc/cmdline",
                                        "/proc/config.gz",
                                        "/proc/diskstats",
                                        "/proc/interrupts",
                                        "/proc/kallsyms",
                                        "/proc/key-users",
                                        "/proc/keys",
                                        "/proc/modules",
                                        "/proc/partitions",
                                        "/proc/version",
                                        "/proc/sys/kernel/random/boot_id"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (access(paths[i], F_OK) == 0)
            bubblewrap_add(command, "--dev-bind", "/dev/null", paths[i], NULL);
    }
}

static char **command(const struct tier_plan *plan, const char *id, struct arena *arena)
{
    (void)id;
    /* For making the user namespace and writing its maps. None of them holds inside it. */
    static const char *const capabilities[] = {"CAP_SETUID", "CAP_SETGID", "CAP_SETPCAP",
                                               "CAP_SYS_ADMIN"};
    const struct manifest_boot *boot = &plan->boot;
    struct bubblewrap words = bubblewrap_begin(plan->runtime.program, arena);
    for (size_t i = 0; i < COUNT_OF(capabilities); i++)
        bubblewrap_add(&words, "--cap-add", capabilities[i], NULL);
    bubblewrap_add(&words, "--ro-bind", boot->image->rootfs, "/", "--proc", "/proc", NULL);
    add_masks(&words);
    add_devices(&words);
    bubblewrap_add(&words, "/proc/self/fd/3", "container", NULL);
    uint32_t sizes[] = {boot->job_mb, boot->build_mb, boot->work_mb, boot->tmp_mb, boot->shm_mb};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        bubblewrap_add(&words, arena_format(arena, "%u", sizes[i]), NULL);
    return words.words;
}

const struct tier container_tier = {"container", locate, prepare, command, .shares_kernel = true};
