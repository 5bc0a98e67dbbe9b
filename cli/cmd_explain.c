#include <stdio.h>
#include <unistd.h>

#include "broker/json_body.h"
#include "cli/client.h"
#include "core/file.h"

enum { JOB_FILE_MAX_MB = 512 };

static int read_job(const char *path, json_t **job, struct error *err)
{
    AUTO_BUFFER struct buffer text = {0};
    int result = strcmp(path, "-") == 0
                     ? file_read_fd(STDIN_FILENO, "stdin", JOB_FILE_MAX_MB * MIB, &text, err)
                     : file_read(path, JOB_FILE_MAX_MB * MIB, &text, err);
    if (result < 0)
        return result;
    result = json_body_parse(buffer_span(&text), job, err);
    return result < 0 ? error_wrap(err, result, "%s", path) : 0;
}

static int run(const struct invocation *call)
{
    AUTO_CLIENT struct client *client = NULL;
    AUTO_JSON json_t *job = NULL;
    AUTO_JSON json_t *answer = NULL;
    struct error err = {0};
    if (client_url(call) && *config_text(call->config, "policy.file"))
        return command_fail(EXIT_USAGE, "a running service answers by its own policy. To try "
                                        "policy.file, give neither --url nor STOCKADE_URL");
    if (read_job(call->operands.items[0], &job, &err) < 0)
        return command_fail(EXIT_USAGE, "%s", err.text);
    const char *languages[] = {json_text_at(job, "language"),
                               json_text_at(json_object_get(job, "checker"), "language")};
    if (!languages[0])
        return command_fail(EXIT_USAGE, "%s: a job needs a language", call->operands.items[0]);
    bool two = languages[1] && strcmp(languages[0], languages[1]) != 0;
    int result = client_open(&client, call, (struct texts){languages, two ? 2 : 1}, &err);
    if (result == 0)
        result = client_json(client, "POST", "/v1/explain", job, &answer, &err);
    if (result < 0)
        return command_fail(client_exit_code(result), "%s", err.text);
    json_dumpf(answer, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    putchar('\n');
    return json_is_true(json_object_get(answer, "allowed")) ? EXIT_PASSED : EXIT_NOT_PASSED;
}

const struct command command_explain = {
    .name = "explain",
    .operands = "JOB.json",
    .summary = "Show the manifest that a job would get, and the rule that decides it",
    .details = "JOB.json is the body of POST /v1/jobs, or - for stdin. The job does not run.\n"
               "The exit code is 1 if it would be refused.",
    .options = {client_options},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
