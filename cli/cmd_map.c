#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/jobs.h"
#include "cli/limit_options.h"
#include "cli/sources.h"
#include "cli/upload.h"
#include "core/file.h"
#include "core/text.h"

enum { DEFAULT_OUTPUT_KB = 8192, INLINE_MAX_BYTES = 1 << 20, INPUT_MAX_BYTES = 64 << 20 };

static int open_text(struct content *content, const char *path, uint64_t max_bytes,
                     struct error *err)
{
    struct stat status;
    if (stat(path, &status) < 0 || access(path, R_OK) < 0)
        return error_system(err, errno, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return error_set(err, EINVAL, "%s is not a regular file", path);
    if ((uint64_t)status.st_size > max_bytes)
        return error_set(err, EFBIG, "%s is over %d MiB", path, (int)(max_bytes >> 20));
    *content = (struct content){
        .name = path, .path = path, .size = (uint64_t)status.st_size, .form = CONTENT_TEXT};
    return 0;
}

/* No function is written as a word that ends in ".lean", so that names a file. */
static int add_term(json_t *job, const char *term, struct error *err)
{
    AUTO_BUFFER struct buffer source = {0};
    struct content file;
    int result = 0;
    if (!text_ends_with_any_case(term, ".lean"))
        buffer_add_span(&source, span_of(term));
    else if ((result = open_text(&file, term, SOURCES_MAX_BYTES, err)) == 0)
        result = content_read(&file, SOURCES_MAX_BYTES, &source, NULL, err);
    if (result < 0)
        return result;
    if (json_object_set_new(job, "source", json_stringn(buffer_text(&source), source.len)) < 0)
        return error_set(err, EILSEQ, "the term is not UTF-8");
    return 0;
}

static int add_limits(json_t *job, const struct invocation *call, struct error *err)
{
    struct limits limits = {.output_kb = DEFAULT_OUTPUT_KB};
    int result = limit_options_read(&limits, call, err);
    json_object_set_new(job, "limits", limit_options_json(&limits));
    json_object_set_new(job, "return_kb", json_integer(limits.output_kb));
    return result;
}

static char *folder_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return memory_format("%.*s.", slash ? (int)(slash - path + 1) : 0, path);
}

static int refuse_existing(const char *path, struct error *err)
{
    return error_set(err, EEXIST, "%s already exists, and map never overwrites a file", path);
}

/* Only saves a wasted run. It is write_new that keeps the promise. */
static int check_new(const char *path, struct error *err)
{
    struct stat status;
    if (lstat(path, &status) == 0)
        return refuse_existing(path, err);
    int code = errno;
    AUTO_FREE char *folder = folder_of(path);
    if (code != ENOENT || !*path)
        return error_system(err, code, "cannot write %s", path);
    return access(folder, W_OK) < 0 ? error_system(err, errno, "cannot write %s", path) : 0;
}

/* The file appears whole or not at all, and only if nothing has the name, not even a link. */
static int write_new(const char *path, struct span bytes, struct error *err)
{
    AUTO_FREE char *folder = folder_of(path);
    AUTO_FREE char *draft = memory_format("%s/.stockade-XXXXXX", folder);
    AUTO_FD int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return error_system(err, errno, "cannot write %s", path);
    mode_t mask = umask(0);
    umask(mask);
    (void)fchmod(fd, 0666 & ~mask); /* Some file systems have no modes. */
    int result = file_write_fd(fd, path, bytes, err);
    if (result == 0 && fsync(fd) < 0)
        result = error_system(err, errno, "cannot write %s", path);
    if (result == 0 && renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_NOREPLACE) == 0)
        return 0;
    /* NFS lacks that kind of rename, and FAT lacks links. */
    if (result == 0 && link(draft, path) < 0)
        result = errno == EEXIST ? refuse_existing(path, err)
                                 : error_system(err, errno, "cannot write %s", path);
    unlink(draft);
    return result;
}

static int run_job(const struct invocation *call, json_t *job, const struct content *input,
                   json_t **finished, struct error *err)
{
    const char *language = json_text_at(job, "language");
    AUTO_CLIENT struct client *client = NULL;
    int result = client_open(&client, call, (struct texts){&language, 1}, err);
    if (result < 0)
        return result;
    json_t *test = json_pack("{ss}", "id", "map");
    json_object_set_new(job, "tests", json_pack("[o]", test));
    result = input->size > INLINE_MAX_BYTES ? upload_blob(client, input, "stdin", test, err)
                                            : upload_inline(input, "stdin", test, err);
    return result < 0 ? result : jobs_run_one(client, job, finished, err);
}

static void show_lines(struct span text)
{
    while (text.len) {
        const uint8_t *end = memchr(text.data, '\n', text.len);
        size_t len = end ? (size_t)(end - text.data) : text.len;
        AUTO_BUFFER struct buffer safe = {0};
        text_add_printable(&safe, span_slice(text, 0, len), SIZE_MAX);
        fprintf(stderr, "%s\n", buffer_text(&safe));
        text = span_slice(text, MIN(len + 1, text.len), SIZE_MAX);
    }
}

static int finish(const json_t *finished, const char *path)
{
    /* The exit code of images/lean/Main.lean for a line that is not UTF-8. */
    enum { BAD_INPUT = 65 };
    const json_t *test = json_array_get(json_object_get(finished, "tests"), 0);
    const json_t *output = json_object_get(test, "stdout");
    const char *verdict = json_text_at(finished, "verdict");
    verdict = verdict ? verdict : "internal_error";
    if (strcmp(verdict, "compile_error") == 0)
        show_lines(json_span(json_object_get(json_object_get(finished, "compile"), "output")));
    show_lines(json_span(json_object_get(json_object_get(test, "stderr"), "text")));
    if (strcmp(verdict, "ok") != 0) {
        const char *message = json_text_at(finished, "message");
        message = message ? message : json_text_at(test, "message");
        int code = strcmp(verdict, "internal_error") == 0 ? EXIT_SERVICE : EXIT_NOT_PASSED;
        if (json_integer_value(json_object_get(test, "exit_code")) == BAD_INPUT)
            return command_fail(EXIT_USAGE, "the input is not UTF-8; %s was not written", path);
        return command_fail(code, "%s%s%s; %s was not written", verdict, message ? ": " : "",
                            message ? message : "", path);
    }
    const json_t *text = json_object_get(output, "text");
    if (!json_is_string(text) || json_is_true(json_object_get(output, "truncated")))
        return command_fail(EXIT_SERVICE, "not all the output came back; %s was not written", path);
    const json_t *encoded = json_object_get(output, "base64");
    AUTO_BUFFER struct buffer decoded = {0};
    bool is_encoded = json_is_string(encoded) && base64_decode(&decoded, json_span(encoded));
    struct error err;
    if (write_new(path, is_encoded ? buffer_span(&decoded) : json_span(text), &err) < 0)
        return command_fail(EXIT_USAGE, "%s", err.text);
    return EXIT_PASSED;
}

static int run(const struct invocation *call)
{
    const char *const *operands = call->operands.items;
    AUTO_JSON json_t *job = json_pack("{ss}", "language", "lean");
    struct content input = {0};
    struct error err;
    if (add_term(job, operands[0], &err) < 0 || add_limits(job, call, &err) < 0 ||
        open_text(&input, operands[1], INPUT_MAX_BYTES, &err) < 0 ||
        check_new(operands[2], &err) < 0)
        return command_fail(EXIT_USAGE, "%s", err.text);
    AUTO_JSON json_t *finished = NULL;
    int result = run_job(call, job, &input, &finished, &err);
    if (result < 0)
        return command_fail(client_exit_code(result), "%s", err.text);
    return finish(finished, operands[2]);
}

const struct command command_map = {
    .name = "map",
    .operands = "TERM IN OUT",
    .summary = "Apply a pure Lean function to each line of a file",
    .details = "TERM is a Lean 4 term of the type String -> String, or a .lean file with one.\n"
               "OUT must not exist, and appears only when every line is done. The service needs\n"
               "the optional image `lean`.\n"
               "Exit codes: 0 OUT was written, 1 the term was refused or did not finish, 2 bad\n"
               "usage or input, 3 the service failed.",
    .options = {limit_options, client_options},
    .min_operands = 3,
    .max_operands = 3,
    .run = run,
};
