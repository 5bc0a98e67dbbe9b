#include "worker/manifest.h"

#include <errno.h>

#include "core/text.h"
#include "worker/tier.h"

struct manifest_boot manifest_boot(const struct image *image, const struct tier *tier)
{
    struct grant_space space = grant_space(&image->language);
    return (struct manifest_boot){
        .image = image,
        .tier = tier,
        .job_mb = space.job_mb,
        .build_mb = space.build_mb,
        .work_mb = space.work_mb,
        .tmp_mb = space.tmp_mb,
        .shm_mb = space.shm_mb,
        .host_tasks = space.host_tasks,
    };
}

int manifest_derive(struct manifest *manifest, const struct image *image, const char *tier,
                    enum caller_kind kind, const struct limits *limits, struct error *err)
{
    const struct tier *found = tier_find(tier);
    if (!found)
        return error_set(err, EINVAL, "this worker has no such tier");
    struct grant grant;
    int result = grant_derive(&grant, &image->language, kind, limits, err);
    if (result == 0)
        *manifest = (struct manifest){
            .boot = manifest_boot(image, found), .compile = grant.compile, .test = grant.test};
    return result;
}

struct grant manifest_grant(const struct manifest *manifest, const struct limits *limits)
{
    const struct manifest_boot *boot = &manifest->boot;
    return (struct grant){
        .language = &boot->image->language,
        .space = {boot->job_mb, boot->build_mb, boot->work_mb, boot->tmp_mb, boot->shm_mb,
                  boot->host_tasks},
        .compile = manifest->compile,
        .test = manifest->test,
        .output_kb = limits->output_kb,
    };
}

struct words {
    const char **items;
    size_t count;
    struct arena *arena;
    const char *entry, *memory_mb;
};

/* One pass, so that a file's name is never searched for placeholders. */
static void add_filled(struct words *words, const char *pattern)
{
    const struct {
        const char *name, *value;
    } known[] = {{"{entry}", words->entry}, {"{memory_mb}", words->memory_mb}};
    AUTO_BUFFER struct buffer word = {0};
    while (*pattern) {
        size_t i = 0;
        while (i < COUNT_OF(known) && !text_starts_with(pattern, known[i].name))
            i++;
        if (i == COUNT_OF(known)) {
            buffer_add(&word, pattern++, 1);
            continue;
        }
        buffer_add_text(&word, known[i].value);
        pattern += strlen(known[i].name);
    }
    words->items[words->count++] = arena_string(words->arena, buffer_text(&word));
}

/* The entry is a source whatever its ending. */
static void add_sources(struct words *words, const struct language *language,
                        const struct program *program)
{
    for (size_t i = 0; i < program->file_count; i++) {
        const char *name = program->files[i].name;
        if (language_owns_file(language, name) ||
            span_equal(span_of(name), span_of(program->entry)))
            words->items[words->count++] = arena_format(words->arena, "./%s", name);
    }
}

static void add_verbatim(struct words *words, struct texts texts)
{
    for (size_t i = 0; i < texts.count; i++)
        words->items[words->count++] = texts.items[i];
}

static void add_unless_set(struct words *env, const char *assignment)
{
    size_t name_len = strcspn(assignment, "=") + 1;
    for (size_t i = 0; i < env->count; i++) {
        if (strncmp(env->items[i], assignment, name_len) == 0)
            return;
    }
    env->items[env->count++] = assignment;
}

static struct texts environment(struct words env, const struct language *language, bool compiles)
{
    env.items = arena_new(env.arena, language->env.count + 2, sizeof(*env.items));
    for (size_t i = 0; i < language->env.count; i++)
        add_filled(&env, language->env.items[i]);
    add_unless_set(&env, "PATH=/usr/local/bin:/usr/bin:/bin");
    add_unless_set(&env, compiles ? "HOME=/tmp" : "HOME=/work");
    return (struct texts){env.items, env.count};
}

struct step manifest_step(const struct manifest *manifest, enum manifest_command which,
                          const struct program *program, struct texts more_args,
                          struct arena *arena)
{
    const struct language *language = &manifest->boot.image->language;
    bool compiles = which == MANIFEST_COMPILE;
    struct step step = {
        .role = compiles ? STEP_COMPILE : STEP_TEST,
        .limits = compiles ? manifest->compile : manifest->test,
        .artifact = compiles ? language->compile.artifact : NULL,
        .harness = which == MANIFEST_SHARED,
    };
    struct words words = {
        .arena = arena,
        .entry = arena_format(arena, "./%s", program->entry ? program->entry : language->source),
        .memory_mb = arena_format(arena, "%u", step.limits.memory_mb),
    };
    step.env = environment(words, language, compiles);

    struct texts pattern = compiles       ? language->compile.command
                           : step.harness ? language->shared_command
                                          : language->run.command;
    size_t most = pattern.count * (program->file_count + program->compiler_options.count + 1) +
                  program->args.count + more_args.count;
    words.items = arena_new(arena, most, sizeof(*words.items));
    for (size_t i = 0; i < pattern.count; i++) {
        if (strcmp(pattern.items[i], "{sources}") == 0)
            add_sources(&words, language, program);
        else if (strcmp(pattern.items[i], "{options}") == 0)
            add_verbatim(&words, program->compiler_options);
        else
            add_filled(&words, pattern.items[i]);
    }
    if (!compiles && pattern.count) {
        add_verbatim(&words, program->args);
        add_verbatim(&words, more_args);
    }
    step.command = (struct texts){words.items, words.count};
    return step;
}
