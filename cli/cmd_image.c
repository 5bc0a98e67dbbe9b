/* `stockade image`. The work on files is done by the scripts in images/. */
#include <errno.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/assignments.h"
#include "cli/columns.h"
#include "cli/command.h"
#include "core/file.h"
#include "core/json.h"
#include "worker/image.h"

/* Installed beside the program, or else in the checkout above build/. */
static char *find_among_recipes(const char *name)
{
    static const char *const folders[] = {"recipes", "../images"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        AUTO_FREE char *relative = memory_format("%s/%s", folders[i], name);
        AUTO_FREE char *path = file_beside_executable(relative);
        if (access(path, F_OK) == 0)
            return memory_string(path);
    }
    return NULL;
}

/* Its exit code 2 is bad input, and any other failure is ours. */
static int run_script(const struct invocation *call, const char *name, struct texts words)
{
    AUTO_FREE char *script = find_among_recipes(name);
    if (!script)
        return command_fail(EXIT_SERVICE, "the image recipes are missing. Install Stockade again");
    const char *store = config_text(call->config, "worker.images");
    AUTO_FREE const char **argv = memory_new(words.count + 2, sizeof(*argv));
    argv[0] = script;
    for (size_t i = 0; i < words.count; i++)
        argv[i + 1] = words.items[i];
    pid_t pid = fork();
    if (pid == 0) {
        if (*store)
            setenv("STOCKADE_IMAGES", store, 1);
        AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
        if (self)
            setenv("STOCKADE_BINARY", self, 1);
        execv(script, (char *const *)argv);
        _exit(command_fail(EXIT_SERVICE, "cannot run %s: %s", script, strerror(errno)));
    }
    int status = 0;
    if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
        return command_fail(EXIT_SERVICE, "cannot run %s: %s", script, strerror(errno));
    if (status == 0)
        return EXIT_PASSED;
    return WIFEXITED(status) && WEXITSTATUS(status) == EXIT_USAGE ? EXIT_USAGE : EXIT_SERVICE;
}

static int run_build(const struct invocation *call)
{
    for (size_t i = 0; i < call->operands.count; i++) {
        const char *id = call->operands.items[i];
        AUTO_FREE char *name = memory_format("%s/language.yaml", id);
        AUTO_FREE char *recipe = language_id_is_valid(id) ? find_among_recipes(name) : NULL;
        if (!recipe)
            return command_fail(EXIT_USAGE, "there is no recipe for \"%s\"", id);
    }
    return run_script(call, "build.sh", call->operands);
}

static int run_export(const struct invocation *call)
{
    const char *words[] = {"export", call->operands.items[0], call->operands.items[1]};
    return run_script(call, "transfer.sh", (struct texts){words, COUNT_OF(words)});
}

static int run_import(const struct invocation *call)
{
    const char *words[] = {"import", call->operands.items[0], command_option(call, "digest")};
    if (words[2] && !*words[2])
        return command_fail(EXIT_USAGE, "--digest is empty");
    return run_script(call, "transfer.sh", (struct texts){words, words[2] ? 3 : 2});
}

static int run_list(const struct invocation *call)
{
    struct images images;
    struct error err;
    int result = images_load(&images, call->config, &err);
    if (result < 0 && result != -ENOENT)
        return command_fail(EXIT_SERVICE, "%s", err.text);
    AUTO_COLUMNS struct columns table = {.count = 3};
    AUTO_JSON json_t *list = json_array();
    for (const struct image *image = images.items; image < images.items + images.count; image++) {
        json_array_append_new(list, json_pack("{ss ss ss}", "id", image->language.id, "version",
                                              image->version, "digest", image->digest));
        columns_add(&table, span_of(image->language.id));
        columns_add(&table, span_of(image->version));
        columns_add(&table, span_of(image->digest));
    }
    AUTO_BUFFER struct buffer text = {0};
    columns_write(&table, &text);
    if (command_option(call, "json"))
        assignments_print(list, true);
    else if (result < 0)
        command_fail(EXIT_PASSED, "%s", err.text);
    else
        fputs(buffer_text(&text), stdout);
    images_free(&images);
    return EXIT_PASSED;
}

static const struct command build = {
    .name = "build",
    .operands = "[LANGUAGE...]",
    .summary = "Build the named images, or every one that is not optional",
    .details = "Needs root, mmdebstrap and a Debian mirror. Restart workers afterwards.",
    .max_operands = SIZE_MAX,
    .run = run_build,
};

static const struct command list = {
    .name = "list",
    .summary = "List the images that a worker here would offer",
    .options = {(const struct command_option[]){{"json", .help = "Print JSON."}, {0}}},
    .run = run_list,
};

static const struct command export = {
    .name = "export",
    .operands = "LANGUAGE FILE",
    .summary = "Write an image to a new .tar.gz file, and print its digest",
    .min_operands = 2,
    .max_operands = 2,
    .run = run_export,
};

static const struct command import = {
    .name = "import",
    .operands = "FILE",
    .summary = "Check an exported image against its digest, and put it in place",
    .options = {(const struct command_option[]){
        {"digest", .value = "sha256:HEX", .help = "Refuse an image with any other digest."}, {0}}},
    .min_operands = 1,
    .max_operands = 1,
    .run = run_import,
};

const struct command command_image = {
    .name = "image",
    .summary = "Build, list, export and import language images",
    .details = "They are kept in the folder that the setting worker.images names, or else in "
               "/var/cache/stockade/images.",
    .subcommands = (const struct command *const[]){&build, &list, &export, &import, NULL},
};
