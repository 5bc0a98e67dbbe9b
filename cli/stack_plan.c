#include "cli/stack_plan.h"

#include <errno.h>
#include <event2/http.h>
#include <inttypes.h>
#include <unistd.h>

#include "core/executable.h"
#include "core/hash.h"
#include "core/log.h"
#include "core/text.h"

const char *const stack_part_names[PART_COUNT] = {"redis", "worker", "scheduler", "broker", "key"};

static const char *find_redis_server(struct arena *arena)
{
    AUTO_FREE char *path = executable_find_redis();
    return arena_string(arena, path);
}

/* A temporary stack serves one command, so it has no use for a front door's settings. */
static bool is_passed_on(const struct stack_plan *plan, const char *name)
{
    static const char *const replaced[] = {"redis.url", "redis.user", "redis.password",
                                           "redis.wait_replicas"};
    static const char *const temporary[] = {"worker.", "scheduler.", "queue.", "daemon.",
                                            "policy."};
    if (!plan->temporary)
        return text_find(replaced, COUNT_OF(replaced), name) < 0;
    for (size_t i = 0; i < COUNT_OF(temporary); i++)
        if (text_starts_with(name, temporary[i]))
            return true;
    return false;
}

static int copy_settings(struct stack_plan *plan, const struct config *config, struct error *err)
{
    for (const struct setting *const *table = all_settings; *table; table++) {
        for (const struct setting *setting = *table; setting->name; setting++) {
            const char *name = setting->name;
            if (!config_was_set(config, name))
                continue;
            if (!is_passed_on(plan, name))
                log_message(LOG_WARNING, "setting_ignored", "%s: serve has its own Redis", name);
            else if (config_set(plan->config, name, config_as_text(config, name), err) < 0)
                return -EINVAL;
        }
    }
    return 0;
}

static int lift_limits(struct config *config, struct error *err)
{
    static const char *const lifted[] = {
        "scheduler.max_killed_passes", "queue.max_jobs",           "queue.max_mb",
        "queue.result_ttl_s",          "broker.max_body_mb",       "broker.buffer_mb",
        "broker.max_json_values",      "broker.request_timeout_s", "broker.reply_timeout_s"};
    int result = config_set(config, "broker.listen", "127.0.0.1:0", err);
    if (result == 0)
        result = config_set(config, "worker.drain_ms", "0", err);
    for (size_t i = 0; i < COUNT_OF(lifted) && result == 0; i++) {
        if (config_was_set(config, lifted[i]))
            continue;
        AUTO_FREE char *most = memory_format("%" PRIu64, config_setting(lifted[i])->max);
        result = config_set(config, lifted[i], most, err);
    }
    return result;
}

static int add_own_settings(struct stack_plan *plan, struct error *err)
{
    AUTO_FREE char *folder = evhttp_uriencode(plan->folder.redis + 1, -1, 0);
    AUTO_FREE char *url = memory_format("unix:///%s/redis.sock", folder);
    int result = config_set(plan->config, "redis.url", url, err);
    if (result == 0)
        result = config_set(plan->config, "worker.data_dir", plan->folder.worker, err);
    /* Kept here and not in the broker, so that a restarted broker goes on with the same counts. */
    if (result == 0 && !config_text(plan->config, "anonymous.secret")[0]) {
        char secret[HASH_HEX_SIZE];
        hash_random_hex(secret, sizeof(secret));
        result = config_set(plan->config, "anonymous.secret", secret, err);
    }
    return result == 0 && plan->temporary ? lift_limits(plan->config, err) : result;
}

int stack_plan_make(struct stack_plan *plan, const struct config *config, const char *data_dir,
                    bool temporary, struct error *err)
{
    *plan = (struct stack_plan){.temporary = temporary,
                                .config = config_new(),
                                .folder = {.lock_fd = -1, .redis_lock_fd = -1}};
    if (geteuid() != 0)
        return error_set(err, EPERM,
                         "sandboxes need root, for their cgroups. Run the same command with sudo%s",
                         temporary ? ", or name a service with --url or STOCKADE_URL" : "");
    plan->redis_server = find_redis_server(&plan->arena);
    if (!plan->redis_server)
        return error_set(
            err, ENOENT,
            "there is no redis-server in PATH. On Debian 12, run: sudo "
            "apt install redis-server. Elsewhere, install Redis 7 or newer, or Valkey");
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        return error_system(err, errno, "cannot find this program through /proc/self/exe");
    plan->stockade = arena_string(&plan->arena, self);

    int result = account_find(config, &plan->account, err);
    if (result == 0)
        result = copy_settings(plan, config, err);
    if (result == 0)
        result = data_folder_open(&plan->folder, data_dir, &plan->account, err);
    return result < 0 ? result : add_own_settings(plan, err);
}

void stack_plan_free(struct stack_plan *plan)
{
    data_folder_close(&plan->folder);
    config_free(plan->config);
    arena_free(&plan->arena);
}

/* The worker stands next to hostile programs, so it gets no secret that it does not use. */
static const char *const *role_environment(const struct stack_plan *plan, enum stack_part part,
                                           struct arena *arena)
{
    AUTO_BUFFER struct buffer entries = {0};
    for (char **entry = environ; *entry; entry++)
        if (!text_starts_with(*entry, "STOCKADE_"))
            buffer_add(&entries, (const void *)entry, sizeof(*entry));
    for (const struct setting *const *table = all_settings; *table; table++) {
        for (const struct setting *setting = *table; setting->name; setting++) {
            const char *name = setting->name;
            if (!config_was_set(plan->config, name) ||
                (part == PART_WORKER && setting->secret && !text_starts_with(name, "redis.")))
                continue;
            AUTO_FREE char *variable = config_variable(name);
            const char *entry =
                arena_format(arena, "%s=%s", variable, config_as_text(plan->config, name));
            buffer_add(&entries, (const void *)&entry, sizeof(entry));
        }
    }
    buffer_add(&entries, (const void *)&(const char *){NULL}, sizeof(const char *));
    return (const char *const *)(const void *)arena_span(arena, buffer_span(&entries)).data;
}

/* The program, and then words that are split at spaces. Two quotes are an empty word. */
static const char *const *command_line(struct arena *arena, const char *program, const char *words)
{
    const char **argv = arena_new(arena, strlen(words) + 2, sizeof(*argv));
    argv[0] = program;
    size_t count = 1;
    for (char *rest = arena_string(arena, words); rest;) {
        const char *word = strsep(&rest, " ");
        argv[count++] = strcmp(word, "''") == 0 ? "" : word;
    }
    return argv;
}

/* Relative paths serve however long or closed the folder's own is. The slow log and crash reports
 * are off because they would keep the words of commands, and so source. */
static struct launch redis_launch(const struct stack_plan *plan, struct arena *arena)
{
    static const char *const environment[] = {"LC_ALL=C", NULL};
    const char *words = arena_format(
        arena,
        "--port 0 --unixsocket redis.sock --unixsocketperm 700 --maxmemory-policy noeviction "
        "--save '' --appendonly %s --loglevel warning --slowlog-log-slower-than -1 "
        "--crash-log-enabled no --hash-max-listpack-value 1024",
        plan->temporary ? "no" : "yes");
    return (struct launch){command_line(arena, plan->redis_server, words), environment,
                           plan->folder.redis, &plan->account, plan->folder.redis_lock_fd};
}

struct launch stack_plan_launch(const struct stack_plan *plan, enum stack_part part,
                                struct arena *arena)
{
    if (part == PART_REDIS)
        return redis_launch(plan, arena);
    const char *words = stack_part_names[part];
    if (part == PART_KEY)
        words = arena_format(arena, "key add admin --kind admin%s",
                             plan->temporary
                                 ? " daily=1000000000 per_minute=1000000000 in_flight=1000000000 "
                                   "program_kb=65536 data_kb=262144 storage_mb=16777216"
                                 : "");
    return (struct launch){.argv = command_line(arena, plan->stockade, words),
                           .environment = role_environment(plan, part, arena),
                           .kept_fd = -1};
}

void stack_plan_keep_port(struct stack_plan *plan, uint16_t port)
{
    const char *listen = config_text(plan->config, "broker.listen");
    const char *colon = strrchr(listen, ':');
    if (!colon)
        return;
    AUTO_FREE char *fixed = memory_format("%.*s:%u", (int)(colon - listen), listen, port);
    struct error ignored; /* Any short text is a valid value. */
    config_set(plan->config, "broker.listen", fixed, &ignored);
}
