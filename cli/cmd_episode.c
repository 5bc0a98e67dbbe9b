#include <stdio.h>

#include "cli/client.h"
#include "core/hash.h"
#include "quotas/episode.h"

static const struct command_option mint_options[] = {
    {.name = "languages",
     .value = "A,B",
     .help = "What it may run (default: all that the key may)"},
    {.name = "datasets", .value = "A,B", .help = "The data sets that it may name (default: none)"},
    {.name = "runs", .value = "N", .help = "How many jobs it may start (default 100)"},
    {.name = "lifetime-s", .value = "N", .help = "How long it lasts (default 3600)"},
    {0},
};

static int ask(const struct invocation *call, const char *method, const char *path,
               const json_t *body)
{
    AUTO_CLIENT struct client *client = NULL;
    AUTO_JSON json_t *answer = NULL;
    struct error err = {0};
    int result = client_open_remote(&client, call, &err);
    if (result == 0)
        result = client_json(client, method, path, body, &answer, &err);
    if (result < 0)
        return command_fail(client_exit_code(result), "%s", err.text);
    json_dumpf(answer, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    putchar('\n');
    return EXIT_PASSED;
}

static void copy_list(const struct invocation *call, const char *name, json_t *body)
{
    AUTO_FREE char *copy = memory_string(command_option(call, name));
    if (!copy)
        return;
    json_t *list = json_array();
    for (char *rest = copy; rest;) {
        const char *word = strsep(&rest, ", ");
        if (word[0])
            json_array_append_new(list, json_from_text(word));
    }
    json_object_set_new(body, name, list);
}

static int run_mint(const struct invocation *call)
{
    uint64_t runs = 0, lifetime_s = 0;
    struct error err = {0};
    if (command_number(call, "runs", 1, EPISODE_MAX_RUNS, &runs, &err) < 0 ||
        command_number(call, "lifetime-s", 1, EPISODE_MAX_LIFETIME_S, &lifetime_s, &err) < 0)
        return command_fail(EXIT_USAGE, "%s", err.text);
    AUTO_JSON json_t *body = json_object();
    copy_list(call, "languages", body);
    copy_list(call, "datasets", body);
    if (runs)
        json_object_set_new(body, "runs", json_integer((json_int_t)runs));
    if (lifetime_s)
        json_object_set_new(body, "lifetime_s", json_integer((json_int_t)lifetime_s));
    return ask(call, "POST", "/v1/episodes", body);
}

static int visit(const struct invocation *call, const char *method)
{
    const char *id = call->operands.items[0];
    if (!hash_is_hex(id, EPISODE_ID_SIZE - 1))
        return command_fail(EXIT_USAGE, "give the episode's id (%d hex digits), not its token",
                            EPISODE_ID_SIZE - 1);
    AUTO_FREE char *path = memory_format("/v1/episodes/%s", id);
    return ask(call, method, path, NULL);
}

static int run_show(const struct invocation *call)
{
    return visit(call, "GET");
}

static int run_close(const struct invocation *call)
{
    return visit(call, "DELETE");
}

static const struct command mint = {
    .name = "mint",
    .summary = "Make a narrower token from your key, and print it this once",
    .options = {mint_options, client_options},
    .run = run_mint,
};
static const struct command show = {
    .name = "show",
    .operands = "ID",
    .summary = "Show an episode's state, and how many runs it has used",
    .options = {client_options},
    .min_operands = 1,
    .max_operands = 1,
    .run = run_show,
};
static const struct command end = {
    .name = "close",
    .operands = "ID",
    .summary = "Refuse the token from now on, and kill its jobs",
    .options = {client_options},
    .min_operands = 1,
    .max_operands = 1,
    .run = run_close,
};

const struct command command_episode = {
    .name = "episode",
    .summary = "Mint and close tokens for one episode",
    .subcommands = (const struct command *const[]){&mint, &show, &end, NULL},
};
