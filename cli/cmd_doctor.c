#include <event2/event.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cli/advisories.h"
#include "cli/role.h"
#include "core/executable.h"
#include "core/file.h"
#include "core/redis.h"
#include "core/text.h"
#include "worker/hierarchy.h"
#include "worker/host.h"
#include "worker/runsc.h"

enum finding { FINE, NOTE, FAULT };

struct doctor {
    struct config *config;
    struct event_base *base;
    unsigned faults;
};

__attribute__((format(printf, 4, 5))) static void
report(struct doctor *doctor, enum finding finding, const char *subject, const char *fmt, ...)
{
    static const char *const labels[] = {"ok", "note", "FAULT"};
    char text[1024];
    va_list args;
    va_start(args, fmt);
    vsnprintf(text, sizeof(text), fmt, args);
    va_end(args);
    AUTO_BUFFER struct buffer shown = {0};
    text_add_printable(&shown, span_of(text), sizeof(text));
    printf("%-6s %-8s %s\n", labels[finding], subject, buffer_text(&shown));
    fflush(stdout);
    doctor->faults += finding == FAULT;
}

static void report_advisories(struct doctor *doctor, const char *subject, enum component component,
                              struct version version)
{
    for (const struct advisory *advisory = advisories; advisory->id; advisory++) {
        if (advisory_applies(advisory, component, version))
            report(doctor, NOTE, subject,
                   "%s may apply: %s. Upgrade, unless your distribution has added the fix.",
                   advisory->id, advisory->summary);
    }
}

static void report_version(struct doctor *doctor, const char *subject, enum component component,
                           const char *text)
{
    struct version version = version_parse(text), oldest = oldest_versions[component];
    bool too_old = version_before(version, oldest);
    report(doctor, too_old ? FAULT : FINE, subject, "%s (%s %u.%u or newer)", text,
           too_old ? "too old: upgrade to" : "needs", oldest.major, oldest.minor);
    report_advisories(doctor, subject, component, version);
}

static void check_root(struct doctor *doctor)
{
    if (geteuid() == 0)
        report(doctor, FINE, "root", "running as root");
    else
        report(doctor, FAULT, "root", "a worker needs root, for its cgroups. Run this with sudo.");
}

static void check_runsc(struct doctor *doctor)
{
    AUTO_FREE char *program = NULL;
    uint32_t release = 0;
    struct error err;
    if (runsc_find(doctor->config, &program, &release, &err) < 0) {
        report(doctor, FAULT, "runsc", "%s", err.text);
    } else if (release == 0) {
        report(doctor, NOTE, "runsc", "%s names no release, so its age is unknown", program);
    } else {
        report(doctor, FINE, "runsc", "%s, release %u (needs %u or newer)", program, release,
               oldest_versions[COMPONENT_RUNSC].major);
        report_advisories(doctor, "runsc", COMPONENT_RUNSC, (struct version){release, 0, 0});
    }
    report(doctor, NOTE, "runsc",
           "Debian's runsc trails upstream's, and so do its fixes. For a service that strangers "
           "use, install a current release from gvisor.dev and keep it current.");
}

static void check_kernel(struct doctor *doctor)
{
    struct utsname kernel = {0};
    uname(&kernel);
    report_version(doctor, "kernel", COMPONENT_KERNEL, kernel.release);
}

static void check_cgroups(struct doctor *doctor)
{
    AUTO_CGROUP struct cgroup home = {0};
    struct error err;
    if (hierarchy_find(&home, &err) < 0)
        report(doctor, FAULT, "cgroups", "%s", err.text);
    else
        report(doctor, FINE, "cgroups", "v%d, below %s", home.version, home.folders[CGROUP_MEMORY]);
}

static void check_images(struct doctor *doctor)
{
    struct images images;
    struct error err;
    if (images_load(&images, doctor->config, &err) < 0) {
        report(doctor, FAULT, "images", "%s", err.text);
        return;
    }
    for (const struct image *image = images.items; image < images.items + images.count; image++)
        report(doctor, FINE, "images", "%s %s", image->language.id, image->version);
    AUTO_ARENA struct arena arena = {0};
    size_t count = 0;
    const struct language *builtins = language_builtins(&arena, &count);
    for (size_t i = 0; i < count && !*config_list(doctor->config, "worker.languages"); i++) {
        if (!images_find(&images, builtins[i].id))
            report(doctor, NOTE, "images", "%s is not built. Run: sudo stockade image build %s",
                   builtins[i].id, builtins[i].id);
    }
    images_free(&images);
}

/* Starts as a worker does, in a data folder of its own. */
static void check_sandbox(struct doctor *doctor)
{
    char folder[] = "/var/tmp/stockade-doctor-XXXXXX";
    if (doctor->faults) {
        report(doctor, NOTE, "sandbox", "not tried, because of the faults above");
        return;
    }
    if (!mkdtemp(folder)) {
        report(doctor, FAULT, "sandbox", "cannot make a folder in /var/tmp. Make room there.");
        return;
    }
    struct host *host = NULL;
    struct error err;
    if (config_set(doctor->config, "worker.data_dir", folder, &err) < 0 ||
        host_open(&host, doctor->base, doctor->config, &err) < 0)
        report(doctor, FAULT, "sandbox", "%s", err.text);
    for (size_t i = 0; host && i < host_tiers(host).count; i++)
        report(doctor, FINE, "sandbox", "one booted, and was killed at its memory limit (%s)",
               host_tiers(host).items[i]);
    host_close(host);
    file_remove_tree(folder, &err);
}

/* The word that follows key, or "". */
static const char *word_after(const char *text, const char *key, struct arena *arena)
{
    const char *found = strstr(text, key);
    const char *word = found ? found + strlen(key) : "";
    return arena_format(arena, "%.*s", (int)strcspn(word, " \r\n"), word);
}

static void check_installed_redis(struct doctor *doctor)
{
    AUTO_FREE char *program = executable_find_redis();
    AUTO_BUFFER struct buffer text = {0};
    AUTO_ARENA struct arena arena = {0};
    struct error err;
    if (!program)
        report(doctor, FAULT, "redis",
               "there is no redis-server in PATH. On Debian 12, run: sudo "
               "apt install redis-server. For a fleet's Redis, give --redis URL.");
    else if (executable_version(program, &text, &err) < 0)
        report(doctor, FAULT, "redis", "%s. Install it again.", err.text);
    else
        report_version(doctor, "redis", COMPONENT_REDIS,
                       word_after(buffer_text(&text), " v=", &arena));
}

static void info_cb(const redisReply *reply, const struct error *err, void *arg)
{
    struct doctor *doctor = arg;
    event_base_loopbreak(doctor->base);
    if (!reply) {
        report(doctor, FAULT, "redis", "%s. Start it, or check its URL and password.", err->text);
        return;
    }
    AUTO_ARENA struct arena arena = {0};
    const char *info = arena_format(&arena, "%s", redis_text(reply));
    report_version(doctor, "redis", COMPONENT_REDIS, word_after(info, "redis_version:", &arena));
    if (strcmp(word_after(info, "maxmemory_policy:", &arena), "noeviction") != 0)
        report(doctor, FAULT, "redis", "it may evict jobs. Set: maxmemory-policy noeviction");
    if (strcmp(word_after(info, "aof_enabled:", &arena), "1") != 0)
        report(doctor, FAULT, "redis", "a restart would lose jobs. Set: appendonly yes");
}

static void check_running_redis(struct doctor *doctor)
{
    struct redis *redis = NULL;
    struct error err;
    if (redis_new(&redis, doctor->base, doctor->config, &err) < 0) {
        report(doctor, FAULT, "redis", "%s", err.text);
        return;
    }
    struct redis_args args = {0};
    redis_add(&args, "INFO");
    redis_send(redis, &args, info_cb, doctor);
    event_base_dispatch(doctor->base);
    redis_free(redis);
}

static bool offers_gvisor(const struct config *config)
{
    const char *const *name = config_list(config, "worker.tiers");
    while (*name && strcmp(*name, runsc_tier.name) != 0)
        name++;
    return *name != NULL;
}

static int run(const struct invocation *call)
{
    signal(SIGPIPE, SIG_IGN);
    struct doctor doctor = {.config = call->config, .base = event_base_new()};
    if (!doctor.base)
        return command_fail(EXIT_SERVICE, "cannot make an event loop");
    check_root(&doctor);
    check_kernel(&doctor);
    if (offers_gvisor(call->config))
        check_runsc(&doctor);
    check_cgroups(&doctor);
    check_images(&doctor);
    check_sandbox(&doctor);
    if (config_was_set(call->config, "redis.url"))
        check_running_redis(&doctor);
    else
        check_installed_redis(&doctor);
    event_base_free(doctor.base);

    if (doctor.faults)
        printf("\n%u %s to mend.\n", doctor.faults, doctor.faults == 1 ? "fault" : "faults");
    else
        puts("\nThis host can run Stockade. The list of advisories is not complete.");
    return doctor.faults ? EXIT_NOT_PASSED : EXIT_PASSED;
}

const struct command command_doctor = {
    .name = "doctor",
    .summary = "Check this host, and say how to mend each fault.",
    .details = "It checks root, the kernel, runsc, cgroups, the images and Redis, and boots one "
               "sandbox of each tier in worker.tiers. With --redis it checks that server, and "
               "otherwise the installed one. "
               "It exits with 1 if there is a fault.",
    .options = {role_redis_options},
    .run = run,
};
