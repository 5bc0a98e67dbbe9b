#include "worker/host.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "core/file.h"
#include "core/hash.h"
#include "core/log.h"
#include "core/text.h"
#include "worker/hierarchy.h"
#include "worker/selfcheck.h"
#include "worker/sweep.h"

enum { GUEST_MAX_MB = 64, DISK_FULL_BELOW_BYTES = 1024 * 1024, NAME_TAIL_SIZE = 13 };

struct host {
    struct arena arena;
    const char *data_dir, *scratch; /* scratch is set once the data folder is locked. */
    int lock;
    size_t slots;
    struct images images;
    struct cgroup group;
    struct sweeper sweeper;
    struct cells cells;
    struct launcher *launchers;
    size_t launcher_count;
    struct texts tiers;
    const char *runtime;
};

static size_t count_cores(void)
{
    cpu_set_t cpus;
    long count = sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? CPU_COUNT(&cpus)
                                                                : sysconf(_SC_NPROCESSORS_ONLN);
    return (size_t)MAX(count, 1);
}

static int lock_data_dir(struct host *host, const char *given, struct error *err)
{
    if (!*given)
        return error_set(err, EINVAL, "worker.data_dir is empty");
    int result = file_make_folders(given, 0700, err);
    if (result < 0)
        return result;
    AUTO_FREE char *path = realpath(given, NULL);
    if (!path)
        return error_system(err, errno, "cannot open %s", given);
    host->data_dir = arena_string(&host->arena, path);
    const char *lock = arena_format(&host->arena, "%s/lock", path);
    host->lock = open(lock, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (host->lock < 0)
        return error_system(err, errno, "cannot open %s", lock);
    /* Unlike flock, this kind is not passed on to children, which may outlive a crash. */
    if (fcntl(host->lock, F_SETLK, &(struct flock){.l_type = F_WRLCK}) < 0)
        return errno == EAGAIN || errno == EACCES
                   ? error_set(err, EBUSY, "another worker is using the data folder %s", path)
                   : error_system(err, errno, "cannot lock %s", lock);
    host->scratch = arena_format(&host->arena, "%s/sandbox", path);
    return 0;
}

static int make_cgroups(struct host *host, struct error *err)
{
    AUTO_CGROUP struct cgroup home = {0};
    int result = hierarchy_find(&home, err);
    if (result < 0)
        return result;
    char tail[NAME_TAIL_SIZE];
    hash_random_hex(tail, sizeof(tail));
    host->group = cgroup_child(&home, arena_format(&host->arena, HIERARCHY_PREFIX "%s", tail));
    result = sweep_record(host->data_dir, &host->group, err);
    if (result == 0)
        result = sweeper_start(&host->sweeper, &host->group, err);
    if (result == 0)
        result = hierarchy_enter(&host->group, err);
    /* Against the rest of the host, each slot weighs as much as a process. */
    uint32_t weight = (uint32_t)host->slots * CGROUP_NORMAL_WEIGHT;
    return result < 0 ? result : cgroup_set_weight(&host->group, weight, err);
}

/* Sandboxes get a copy, which an upgrade under a running worker does not change. Only root can read
 * or run it. */
static int install_guest(const char *source, const char *folder, struct error *err)
{
    AUTO_BUFFER struct buffer program = {0};
    int result = file_read(source, GUEST_MAX_MB * MIB, &program, err);
    if (result < 0)
        return error_wrap(err, result, "the guest is missing (`make` builds it)");
    result = file_make_folders(folder, 0700, err);
    if (result < 0)
        return result;
    struct statvfs disk;
    if (statvfs(folder, &disk) == 0 && (disk.f_flag & ST_NOEXEC))
        return error_set(err, EACCES, "%s is mounted noexec. Choose another data folder", folder);
    AUTO_FREE char *path = memory_format("%s/guest", folder);
    AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0500);
    if (fd < 0)
        return error_system(err, errno, "cannot write %s", path);
    return file_write_fd(fd, path, buffer_span(&program), err);
}

static int prepare(struct host *host, struct tier_plan *plan, const char *guest_folder,
                   struct error *err)
{
    const struct manifest_boot *boot = &plan->boot;
    plan->guest_folder = guest_folder;
    plan->folder = arena_format(&host->arena, "%s.%s.%s", guest_folder, boot->tier->name,
                                boot->image->language.id);
    int result = file_make_folders(plan->folder, 0700, err);
    return result < 0 ? result : boot->tier->prepare(plan, err);
}

/* The self-check always has the real guest. */
static int add_tier(struct host *host, const struct tier *tier, const struct config *config,
                    const char *real_guest, const char *guest, struct error *err)
{
    struct launcher launcher = {.cells = &host->cells,
                                .plan.boot = manifest_boot(&host->images.items[0], tier),
                                .timeout_ms = config_number(config, "worker.boot_timeout_ms")};
    int result = tier->locate(config, &host->arena, &launcher.plan.runtime, err);
    if (result == 0)
        result = prepare(host, &launcher.plan, real_guest, err);
    if (result == 0)
        result = selfcheck_run(&launcher, err);
    for (size_t i = 0; result == 0 && i < host->images.count; i++) {
        launcher.plan.foreign_guest = guest != real_guest;
        launcher.plan.boot = manifest_boot(&host->images.items[i], tier);
        result = prepare(host, &launcher.plan, guest, err);
        host->launchers[host->launcher_count++] = launcher;
    }
    return result;
}

static int choose_tiers(struct host *host, const char *const *names, struct error *err)
{
    size_t count = 0;
    for (; names[count]; count++) {
        if (!tier_find(names[count]))
            return error_set(err, EINVAL, "worker.tiers: %s is not gvisor, container or microvm",
                             names[count]);
        if (text_find(names, count, names[count]) >= 0)
            return error_set(err, EINVAL, "worker.tiers names %s twice", names[count]);
    }
    const char **items = arena_new(&host->arena, count, sizeof(*items));
    for (size_t i = 0; i < count; i++)
        items[i] = tier_find(names[i])->name;
    host->tiers = (struct texts){items, count};
    return count ? 0 : error_set(err, EINVAL, "worker.tiers is empty");
}

static const char *name_runtimes(struct host *host)
{
    if (host->tiers.count == 1)
        return host->launchers[0].plan.runtime.version;
    AUTO_BUFFER struct buffer text = {0};
    for (size_t i = 0; i < host->tiers.count; i++)
        buffer_format(&text, "%s%s: %s", i ? "; " : "", host->tiers.items[i],
                      host->launchers[i * host->images.count].plan.runtime.version);
    return arena_string(&host->arena, buffer_text(&text));
}

static int add_tiers(struct host *host, const struct config *config, struct error *err)
{
    AUTO_FREE char *built = file_beside_executable("stockade-guest");
    const char *given = config_text(config, "worker.guest");
    const char *real_guest = arena_format(&host->arena, "%s/guest", host->scratch);
    const char *guest = *given ? arena_format(&host->arena, "%s/given", host->scratch) : real_guest;
    int result = install_guest(built, real_guest, err);
    if (result == 0 && *given)
        result = install_guest(given, guest, err);

    size_t count = host->tiers.count;
    host->launchers = arena_new(&host->arena, count * host->images.count, sizeof(struct launcher));
    for (size_t i = 0; result == 0 && i < count; i++) {
        const struct tier *tier = tier_find(host->tiers.items[i]);
        result = add_tier(host, tier, config, real_guest, guest, err);
        if (result < 0 && tier != tier_find(NULL))
            return error_wrap(err, result, "the tier %s", tier->name);
    }
    if (result == 0)
        host->runtime = name_runtimes(host);
    return result;
}

int host_open(struct host **out, struct event_base *base, const struct config *config,
              struct error *err)
{
    *out = NULL;
    if (geteuid() != 0)
        return error_set(err, EPERM, "a worker needs root, for its cgroups. Run it with sudo");
    struct host *host = memory_new(1, sizeof(*host));
    size_t slots = config_number(config, "worker.slots");
    host->lock = -1;
    host->slots = slots ? slots : count_cores();
    host->cells = (struct cells){
        base, &host->group, .cpu_percent = (uint32_t)config_number(config, "worker.cpu_percent")};

    int result = choose_tiers(host, config_list(config, "worker.tiers"), err);
    if (result == 0)
        result = lock_data_dir(host, config_text(config, "worker.data_dir"), err);
    if (result == 0)
        result = sweep_recorded(host->data_dir, err);
    if (result == 0)
        result = file_remove_tree(host->scratch, err);
    if (result == 0)
        result = images_load(&host->images, config, err);
    if (result == 0)
        result = make_cgroups(host, err);
    if (result == 0)
        result = add_tiers(host, config, err);
    if (result < 0)
        host_close(host);
    else
        *out = host;
    return result;
}

void host_close(struct host *host)
{
    if (!host)
        return;
    cells_finish(&host->cells);
    struct error err;
    /* By the group itself first, since the data folder may have been removed meanwhile. */
    if (host->group.version &&
        (hierarchy_leave(&host->group, &err) < 0 || sweep_recorded(host->data_dir, &err) < 0 ||
         file_remove_tree(host->scratch, &err) < 0))
        log_message(LOG_WARNING, "sweep_failed", "%s", err.text);
    sweeper_stop(&host->sweeper);
    file_close(&host->lock);
    cgroup_free(&host->group);
    images_free(&host->images);
    arena_free(&host->arena);
    free(host);
}

const struct images *host_images(const struct host *host)
{
    return &host->images;
}

size_t host_slots(const struct host *host)
{
    return host->slots;
}

const char *host_data_dir(const struct host *host)
{
    return host->data_dir;
}

const char *host_cgroup(const struct host *host)
{
    return host->group.folders[CGROUP_MEMORY];
}

struct texts host_tiers(const struct host *host)
{
    return host->tiers;
}

const char *host_runtime(const struct host *host)
{
    return host->runtime;
}

int host_cgroup_version(const struct host *host)
{
    return host->group.version;
}

const struct launcher *host_launchers(const struct host *host, size_t *count)
{
    *count = host->launcher_count;
    return host->launchers;
}

int host_check_disk(const struct host *host, struct error *err)
{
    struct statvfs disk;
    if (statvfs(host->data_dir, &disk) < 0)
        return error_system(err, errno, "cannot reach the data folder %s", host->data_dir);
    if (disk.f_blocks && disk.f_bfree * disk.f_frsize < DISK_FULL_BELOW_BYTES)
        return error_set(err, ENOSPC, "the disk that holds %s is full", host->data_dir);
    return 0;
}
