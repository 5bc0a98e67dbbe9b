#include <stdio.h>

#include "cli/assignments.h"
#include "cli/client.h"
#include "cli/data_options.h"
#include "core/dataset.h"
#include "core/text.h"

static const struct command_option list_options[] = {{"json", .help = "Print JSON."}, {0}};

static int ask(const struct invocation *call, const char *method, const char *path,
               const json_t *body, json_t **answer)
{
    AUTO_CLIENT struct client *client = NULL;
    struct error err;
    int result = client_open_remote(&client, call, &err);
    if (result == 0)
        result = client_json(client, method, path, body, answer, &err);
    return result < 0 ? command_fail(client_exit_code(result), "%s", err.text) : EXIT_PASSED;
}

static void print_entry(const json_t *entry)
{
    const json_t *callers = json_object_get(entry, "callers");
    AUTO_BUFFER struct buffer line = {0};
    text_add_printable(&line, json_span(json_object_get(entry, "name")), DATASET_MAX_NAME_BYTES);
    buffer_add_text(&line, "  ");
    text_add_printable(&line, json_span(json_object_get(entry, "label")), DATASET_MAX_NAME_BYTES);
    for (size_t i = 0; i < json_array_size(callers); i++) {
        buffer_add_text(&line, i ? "," : "  ");
        text_add_printable(&line, json_span(json_array_get(callers, i)), DATASET_MAX_NAME_BYTES);
    }
    puts(buffer_text(&line));
}

static int run_add(const struct invocation *call)
{
    const char *const *words = call->operands.items;
    AUTO_JSON json_t *body =
        json_pack("{so so so}", "name", json_from_text(words[0]), "label", json_from_text(words[1]),
                  "callers", data_options_split(words[2]));
    AUTO_JSON json_t *entry = NULL;
    int status = ask(call, "POST", "/v1/datasets", body, &entry);
    if (status == EXIT_PASSED)
        print_entry(entry);
    return status;
}

static int run_list(const struct invocation *call)
{
    AUTO_JSON json_t *answer = NULL;
    int status = ask(call, "GET", "/v1/datasets", NULL, &answer);
    json_t *list = json_object_get(answer, "datasets");
    if (list && command_option(call, "json")) {
        assignments_print(list, true);
        return status;
    }
    for (size_t i = 0; i < json_array_size(list); i++)
        print_entry(json_array_get(list, i));
    return status;
}

static int run_remove(const struct invocation *call)
{
    if (!dataset_name_is_valid(call->operands.items[0]))
        return command_fail(EXIT_USAGE, "a data set's name is " DATASET_NAME_RULE);
    AUTO_FREE char *path = memory_format("/v1/datasets/%s", call->operands.items[0]);
    AUTO_JSON json_t *answer = NULL;
    return ask(call, "DELETE", path, NULL, &answer);
}

static const struct command add = {
    .name = "add",
    .operands = "NAME public|classified CALLER,...",
    .summary = "Register a data set, or change its label and callers",
    .details = "A caller is anonymous, user, service, admin or key:ID. The files go into each\n"
               "worker's folder worker.datasets, as public/NAME or classified/NAME.",
    .options = {client_options},
    .min_operands = 3,
    .max_operands = 3,
    .run = run_add,
};
static const struct command list = {
    .name = "list",
    .summary = "List the data sets that you may use",
    .options = {list_options, client_options},
    .run = run_list,
};
static const struct command withdraw = {
    .name = "remove",
    .operands = "NAME",
    .summary = "Refuse new jobs that name a data set",
    .options = {client_options},
    .min_operands = 1,
    .max_operands = 1,
    .run = run_remove,
};

const struct command command_dataset = {
    .name = "dataset",
    .summary = "Register, list and remove read-only data sets",
    .subcommands = (const struct command *const[]){&add, &list, &withdraw, NULL},
};
