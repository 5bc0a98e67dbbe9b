#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/data_options.h"
#include "cli/jobs.h"
#include "cli/limit_options.h"
#include "cli/progress.h"
#include "cli/sources.h"
#include "cli/upload.h"
#include "core/file.h"
#include "core/text.h"

enum { EXIT_TIME_LIMIT = 124, EXIT_NOT_RUN = 125, EXIT_COMPILE_ERROR = 126 };
enum { DEFAULT_OUTPUT_KB = 8192, INLINE_MAX_BYTES = 1 << 20, INPUT_MAX_BYTES = 256 << 20 };

static const struct command_option options[] = {
    {.name = "language", .value = "ID", .help = "Default: by the first file's ending"},
    {.name = "stdin", .value = "FILE", .help = "The program's input; - always reads the terminal"},
    {.name = "raw", .help = "Pass control characters on to a terminal"},
    {0},
};

struct launch {
    const struct invocation *call;
    struct arena arena;
    const struct language *language;
    json_t *job;
    bool mentions_input;
    int spool;
    struct content input;
};

static void launch_free(struct launch *launch)
{
    arena_free(&launch->arena);
    json_decref(launch->job);
    file_close(&launch->spool);
}

/* The length of the folder, with its slash, that holds every path. */
static size_t shared_folder(struct texts paths)
{
    size_t len = strlen(paths.items[0]);
    for (size_t i = 0; i < paths.count; i++)
        while (len && (paths.items[0][len - 1] != '/' ||
                       strncmp(paths.items[0], paths.items[i], len) != 0))
            len--;
    return len;
}

static bool mentions_input(const char *source)
{
    static const char *const words[] = {"stdin", "input",   "scan",      "cin",  "getc",
                                        "gets",  "getline", "system.in", "read", "open(0"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        for (const char *at = source; (at = strcasestr(at, words[i])); at++)
            if (at == source || !isalpha((unsigned char)at[-1]))
                return true;
    return false;
}

static int add_file(struct launch *launch, const char *path, const char *name, bool is_entry,
                    struct error *err)
{
    AUTO_FOREST struct forest forest = {0};
    struct node *node = NULL;
    int result = tree_load(&forest, path, &node, err);
    if (result < 0)
        return result;
    if (node->is_folder || node->fault)
        return error_set(err, EINVAL, "%s is not a regular file", path);
    const struct language *language = launch->language;
    bool is_source = language_owns_file(language, name);
    name = tree_utf8_name(&launch->arena, name, "CP1252");
    if (is_source)
        name = sources_tidy_name(&launch->arena, name);
    else if (is_entry && language->source)
        name = language->source;
    bool is_code = is_entry || is_source || sources_is_header(name);
    node->content.form = is_code ? CONTENT_TEXT : CONTENT_RAW;
    AUTO_BUFFER struct buffer content = {0};
    result = content_read(&node->content, 8 * MIB, &content, NULL, err);
    launch->mentions_input |= is_code && mentions_input(buffer_text(&content));
    sources_add_file(json_object_get(launch->job, "files"), name, buffer_span(&content));
    if (is_entry)
        json_object_set_new(launch->job, "entry", json_string(name));
    return result;
}

/* The path from the root without "." and "..", but with its own name even if that is a link. */
static const char *full_path(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *folder = slash ? arena_format(arena, "%.*s/", (int)(slash - path), path) : ".";
    AUTO_FREE char *real = realpath(folder, NULL);
    return real ? arena_format(arena, "%s/%s", real, slash ? slash + 1 : path) : path;
}

static int add_program(struct launch *launch, struct error *err)
{
    struct texts given = launch->call->operands;
    struct catalog catalog;
    catalog_load(&catalog, command_option(launch->call, "language"), &launch->arena);
    size_t entry = 0;
    while (!catalog.forced && entry < given.count && !catalog_find(&catalog, given.items[entry]))
        entry++;
    if (entry == given.count)
        return error_set(err, EINVAL, "no language has the ending of %s; give --language",
                         given.items[0]);
    launch->language = catalog.forced ? catalog.forced : catalog_find(&catalog, given.items[entry]);
    json_object_set_new(launch->job, "language", json_from_text(launch->language->id));
    json_object_set_new(launch->job, "files", json_array());

    const char **paths = arena_new(&launch->arena, given.count, sizeof(*paths));
    for (size_t i = 0; i < given.count; i++)
        paths[i] = full_path(&launch->arena, given.items[i]);
    size_t skip = shared_folder((struct texts){paths, given.count});
    int result = 0;
    for (size_t i = 0; result == 0 && i < given.count; i++)
        result = add_file(launch, given.items[i], paths[i] + skip, i == entry, err);
    return result;
}

static int add_settings(struct launch *launch, struct error *err)
{
    struct limits limits = {.output_kb = DEFAULT_OUTPUT_KB};
    int result = limit_options_read(&limits, launch->call, err);
    if (result == 0)
        result = tier_options_apply(launch->job, launch->call, err);
    json_object_set_new(launch->job, "limits", limit_options_json(&limits));
    json_object_set_new(launch->job, "return_kb", json_integer(limits.output_kb));
    data_options_add(launch->job, launch->call);
    json_t *args = json_array();
    json_object_set_new(launch->job, "args", args);
    for (size_t i = 0; result == 0 && i < launch->call->rest.count; i++)
        if (json_array_append_new(args, json_string(launch->call->rest.items[i])) < 0)
            result = error_set(err, EINVAL, "argument %zu is not UTF-8", i + 1);
    return result;
}

static int spool_input(struct launch *launch, int fd, struct error *err)
{
    launch->spool = launch->input.spool = content_new_spool(err);
    int result = MIN(launch->spool, 0);
    while (result == 0) {
        uint8_t chunk[32768];
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)));
        if (got <= 0)
            return got < 0 ? error_system(err, errno, "cannot read the input") : 0;
        launch->input.size += (size_t)got;
        if (launch->input.size > INPUT_MAX_BYTES)
            return error_set(err, EFBIG, "the input is over %d MiB", INPUT_MAX_BYTES >> 20);
        result = file_write_fd(launch->spool, "a temporary file", (struct span){chunk, (size_t)got},
                               err);
    }
    return result;
}

/* A job gets all its input before it starts, so a terminal is asked for it only if the source
 * looks as if it reads any. */
static int read_input(struct launch *launch, struct error *err)
{
    launch->input.name = "the input";
    const char *path = command_option(launch->call, "stdin");
    if (path && strcmp(path, "-") != 0) {
        AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
        return fd < 0 ? error_system(err, errno, "cannot open %s", path)
                      : spool_input(launch, fd, err);
    }
    if (isatty(STDIN_FILENO) && !path && !launch->mentions_input)
        return 0;
    if (isatty(STDIN_FILENO))
        progress_note("type the program's input, then Ctrl-D");
    return spool_input(launch, STDIN_FILENO, err);
}

static int run_job(struct launch *launch, json_t **finished, struct error *err)
{
    AUTO_CLIENT struct client *client = NULL;
    int result = client_open(&client, launch->call, (struct texts){&launch->language->id, 1}, err);
    if (result < 0)
        return result;
    json_t *test = json_pack("{ss}", "id", "run");
    json_object_set_new(launch->job, "tests", json_pack("[o]", test));
    result = launch->input.size > INLINE_MAX_BYTES
                 ? upload_blob(client, &launch->input, "stdin", test, err)
                 : upload_inline(&launch->input, "stdin", test, err);
    return result < 0 ? result : jobs_run_one(client, launch->job, finished, err);
}

static int write_out(const struct invocation *call, int fd, struct span bytes, struct error *err)
{
    if (!isatty(fd) || command_option(call, "raw"))
        return file_write_fd(fd, "the output", bytes, err);
    AUTO_BUFFER struct buffer safe = {0};
    size_t start = 0;
    for (size_t i = 0; i < bytes.len; i++) {
        if (bytes.data[i] != '\n' && bytes.data[i] != '\t')
            continue;
        text_add_printable(&safe, span_slice(bytes, start, i - start), SIZE_MAX);
        buffer_add(&safe, &bytes.data[i], 1);
        start = i + 1;
    }
    text_add_printable(&safe, span_slice(bytes, start, SIZE_MAX), SIZE_MAX);
    return file_write_fd(fd, "the output", buffer_span(&safe), err);
}

static int write_stream(const struct invocation *call, int fd, const json_t *stream,
                        struct error *err)
{
    const json_t *encoded = json_object_get(stream, "base64");
    AUTO_BUFFER struct buffer decoded = {0};
    struct span bytes = json_span(json_object_get(stream, "text"));
    if (json_is_string(encoded) && base64_decode(&decoded, json_span(encoded)))
        bytes = buffer_span(&decoded);
    int result = write_out(call, fd, bytes, err);
    if (result == 0 && json_is_true(json_object_get(stream, "truncated")))
        progress_note("only the first %zu bytes of %s came back", bytes.len,
                      fd == STDOUT_FILENO ? "stdout" : "stderr");
    return result;
}

static int exit_code_of(const json_t *test, const char *verdict)
{
    static const struct {
        const char *verdict;
        int code;
    } fixed[] = {{"ok", 0},
                 {"time_limit", EXIT_TIME_LIMIT},
                 {"memory_limit", 128 + SIGKILL},
                 {"output_limit", 128 + SIGXFSZ},
                 {"compile_error", EXIT_COMPILE_ERROR}};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        if (strcmp(verdict, fixed[i].verdict) == 0)
            return fixed[i].code;
    if (strcmp(verdict, "runtime_error") != 0)
        return EXIT_NOT_RUN;
    const char *name = json_text_at(test, "signal");
    if (!name)
        return (int)json_integer_value(json_object_get(test, "exit_code"));
    for (int number = 1; number < NSIG && text_starts_with(name, "SIG"); number++)
        if (sigabbrev_np(number) && strcmp(sigabbrev_np(number), name + 3) == 0)
            return 128 + number;
    uint64_t number = 0;
    text_to_number(span_of(name + strcspn(name, "0123456789")), NSIG, &number);
    return 128 + (int)number;
}

static int show_result(const struct invocation *call, const json_t *finished)
{
    const json_t *test = json_array_get(json_object_get(finished, "tests"), 0);
    const json_t *compile = json_object_get(finished, "compile");
    const char *verdict = json_text_at(finished, "verdict");
    verdict = verdict ? verdict : "internal_error";
    struct error err;
    int result = 0;
    if (strcmp(verdict, "compile_error") == 0)
        result =
            write_out(call, STDERR_FILENO, json_span(json_object_get(compile, "output")), &err);
    if (result == 0)
        result = write_stream(call, STDOUT_FILENO, json_object_get(test, "stdout"), &err);
    if (result == 0)
        result = write_stream(call, STDERR_FILENO, json_object_get(test, "stderr"), &err);
    if (result < 0)
        return result == -EPIPE ? 128 + SIGPIPE : command_fail(EXIT_NOT_RUN, "%s", err.text);

    data_options_show_effects(finished);
    int code = exit_code_of(test, verdict);
    if (code == 0 || (strcmp(verdict, "runtime_error") == 0 && !json_text_at(test, "signal")))
        return code;
    const char *message = json_text_at(finished, "message");
    if (!message)
        message = code == EXIT_COMPILE_ERROR ? json_text_at(compile, "message")
                                             : json_text_at(test, "message");
    return command_fail(code, "%s%s%s", verdict, message ? ": " : "", message ? message : "");
}

static int run(const struct invocation *call)
{
    __attribute__((cleanup(launch_free))) struct launch launch = {
        .call = call, .job = json_object(), .spool = -1};
    struct error err;
    if (add_program(&launch, &err) < 0 || add_settings(&launch, &err) < 0 ||
        read_input(&launch, &err) < 0)
        return command_fail(EXIT_USAGE, "%s", err.text);
    AUTO_JSON json_t *finished = NULL;
    int result = run_job(&launch, &finished, &err);
    if (result == 0)
        return show_result(call, finished);
    int code = client_exit_code(result);
    return command_fail(code == EXIT_SERVICE ? EXIT_NOT_RUN : code, "%s", err.text);
}

const struct command command_run = {
    .name = "run",
    .operands = "FILE... [-- ARGS]",
    .summary = "Run a program in a sandbox, and pass its output and exit code on",
    .details = "The first source file starts the program. It gets all its input before it runs.\n"
               "Exit codes: the program's own, or 128 + its signal; 124 time limit, 137 memory\n"
               "limit, 153 output limit, 126 it did not compile, 125 the service failed, 2 bad\n"
               "usage. Without a URL, a private stack runs it, which needs root.",
    .options = {options, limit_options, data_options, tier_options, client_options},
    .min_operands = 1,
    .max_operands = JOB_MAX_FILES,
    .takes_rest = true,
    .run = run,
};
