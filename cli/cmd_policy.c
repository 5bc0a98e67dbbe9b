#include <stdio.h>

#include "cli/command.h"
#include "core/file.h"
#include "quotas/rules.h"

static int run_check(const struct invocation *call)
{
    const char *path = call->operands.items[0];
    AUTO_BUFFER struct buffer text = {0};
    struct rules *rules = NULL;
    struct error err = {0};
    if (file_read(path, RULES_MAX_BYTES, &text, &err) < 0)
        return command_fail(EXIT_USAGE, "%s", err.text);
    if (rules_parse(buffer_span(&text), &rules, &err) < 0)
        return command_fail(EXIT_USAGE, "%s: %s", path, err.text);
    size_t forbidding = 0;
    for (size_t i = 0; i < rules->count; i++)
        forbidding += rules->items[i].forbids;
    printf("valid: %zu allow, %zu forbid, fallback %s\n", rules->count - forbidding, forbidding,
           fallback_names[rules->fallback]);
    rules_free(rules);
    return EXIT_PASSED;
}

static const struct command check = {
    .name = "check",
    .operands = "FILE",
    .summary = "Read a policy file as a broker would, and name the first bad line",
    .min_operands = 1,
    .max_operands = 1,
    .run = run_check,
};

const struct command command_policy = {
    .name = "policy",
    .summary = "Check a policy file",
    .subcommands = (const struct command *const[]){&check, NULL},
};
