#include "core/grant.h"

#include <errno.h>

enum { DEFAULT_PROCESSES = 64, COMPILER_PROCESSES = 256 };

struct grant_space grant_space(const struct language *language)
{
    /* A process in the sandbox costs the host one task, and one for each CPU that it runs on. */
    uint32_t processes = MAX(language->run.processes, (uint32_t)COMPILER_PROCESSES);
    return (struct grant_space){
        .job_mb = 128,
        .build_mb = 512,
        .work_mb = 1024,
        .tmp_mb = 512,
        .shm_mb = 64,
        .host_tasks = 16 * processes,
    };
}

static bool within(uint32_t value, uint32_t max)
{
    return value >= 1 && value <= max;
}

int grant_derive(struct grant *grant, const struct language *language, enum caller_kind kind,
                 const struct limits *limits, struct error *err)
{
    if (!within(limits->cpu_ms, JOB_MAX_CPU_MS) || !within(limits->wall_ms, JOB_MAX_WALL_MS) ||
        !within(limits->memory_mb, JOB_MAX_MEMORY_MB))
        return error_set(err, EINVAL, "a limit is out of range");

    const struct language_compile *compile = &language->compile;
    const struct language_run *run = &language->run;
    *grant = (struct grant){
        .language = language,
        .space = grant_space(language),
        .compile = {.cpu_ms = compile->cpu_ms,
                    .wall_ms = compile->wall_ms,
                    .memory_mb = compile->memory_mb,
                    .processes = COMPILER_PROCESSES,
                    .open_files = 1024,
                    .file_mb = 256},
        .test = {.cpu_ms = limits->cpu_ms + run->overhead_ms,
                 .wall_ms = limits->wall_ms + run->overhead_ms,
                 .memory_mb = limits->memory_mb,
                 .overhead_mb = run->overhead_mb,
                 .processes = run->processes ? run->processes : DEFAULT_PROCESSES,
                 .open_files = 256,
                 .file_mb = kind == CALLER_ANONYMOUS ? 16 : 64},
        .output_kb = limits->output_kb,
    };
    return 0;
}

static json_t *step_json(const struct step_limits *step)
{
    return json_pack("{sI sI sI sI sI sI sI}", "cpu_ms", (json_int_t)step->cpu_ms, "wall_ms",
                     (json_int_t)step->wall_ms, "memory_mb", (json_int_t)step->memory_mb,
                     "overhead_mb", (json_int_t)step->overhead_mb, "processes",
                     (json_int_t)step->processes, "open_files", (json_int_t)step->open_files,
                     "file_mb", (json_int_t)step->file_mb);
}

static json_t *grant_json(const struct grant *grant)
{
    const struct grant_space *space = &grant->space;
    bool compiles = grant->language->compile.command.count > 0;
    return json_pack("{ss s{sI sI sI sI sI} so so sI}", "language", grant->language->id,
                     "folders_mb", "/job", (json_int_t)space->job_mb, "/build",
                     (json_int_t)space->build_mb, "/work", (json_int_t)space->work_mb, "/tmp",
                     (json_int_t)space->tmp_mb, "/dev/shm", (json_int_t)space->shm_mb, "compile",
                     compiles ? step_json(&grant->compile) : json_null(), "run",
                     step_json(&grant->test), "output_kb", (json_int_t)grant->output_kb);
}

/* Sorted, since the order in which a request names them grants nothing. */
static json_t *datasets_json(struct texts names)
{
    json_t *list = json_array();
    for (size_t i = 0; i < names.count; i++) {
        size_t at = 0;
        while (at < i && strcmp(json_string_value(json_array_get(list, at)), names.items[i]) < 0)
            at++;
        json_array_insert_new(list, at, json_from_text(names.items[i]));
    }
    return list;
}

json_t *grant_manifest(const struct job *job, const char *tier, const struct grant *program,
                       const struct grant *checker)
{
    return json_pack("{si ss ss ss so sb sb so so}", "format", MANIFEST_FORMAT, "tier", tier,
                     "network", "none", "isolation", isolation_names[job->isolation], "datasets",
                     datasets_json(job->datasets), "classified", job->classified, "observe",
                     job->observe, "program", grant_json(program), "checker",
                     checker ? grant_json(checker) : json_null());
}

void grant_manifest_hash(const json_t *manifest, char out[HASH_HEX_SIZE])
{
    AUTO_BUFFER struct buffer text = {0};
    json_add_to(&text, manifest, JSON_COMPACT | JSON_SORT_KEYS);
    hash_hex(buffer_span(&text), out);
}
