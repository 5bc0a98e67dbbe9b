#include <stdio.h>

#include "cli/acl_rules.h"
#include "cli/command.h"
#include "core/hash.h"

static const struct command_option options[] = {
    {"access-string", .help = "Print only the rules, as a managed Redis takes them."},
    {0},
};

static int run(const struct invocation *call)
{
    const char *role = call->operands.items[0];
    bool managed = command_option(call, "access-string");
    AUTO_BUFFER struct buffer rules = {0};
    if (!acl_add_rules(&rules, role, managed))
        return command_fail(EXIT_USAGE,
                            "\"%s\" is no role; give broker, scheduler, worker or sentinel", role);
    if (managed) {
        printf("on%s\n", buffer_text(&rules));
        return EXIT_PASSED;
    }
    const char *setting =
        strcmp(role, "sentinel") == 0 ? "redis.sentinel_password" : "redis.password";
    const char *password = config_text(call->config, setting);
    if (!password[0]) {
        AUTO_FREE char *variable = config_variable(setting);
        return command_fail(EXIT_USAGE, "give the user's password in %s, or use --access-string",
                            variable);
    }
    char digest[HASH_HEX_SIZE];
    hash_hex(span_of(password), digest);
    printf("user stockade-%s on #%s resetchannels%s\n", role, digest, buffer_text(&rules));
    return EXIT_PASSED;
}

const struct command command_acl = {
    .name = "acl",
    .operands = "ROLE",
    .summary = "Print the least that a role's Redis user needs.",
    .details = "ROLE is broker, scheduler or worker, or sentinel for the user that they all have "
               "on Sentinels. The line is for redis.conf or an ACL file. It names the user "
               "stockade-ROLE, and holds the hash of redis.password (for sentinel, of "
               "redis.sentinel_password).",
    .options = {options},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
