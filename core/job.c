/* How a job is stored. The rules that it must meet are in job_validate.c. */
#include "core/job.h"

#include "core/tier_rank.h"

const char *const caller_kind_names[] = {"anonymous", "user", "service", "admin", NULL};
const char *const job_class_names[] = {"interactive", "batch", "anonymous", NULL};
const char *const compare_mode_names[] = {"lines", "exact", "tokens", NULL};
const char *const isolation_names[] = {"process", "shared", NULL};
const char *const group_scoring_names[] = {"all", "each", NULL};

static const struct codec_field limits_fields[] = {
    {CODEC_FIELD(struct limits, cpu_ms, CODEC_U32)},
    {CODEC_FIELD(struct limits, wall_ms, CODEC_U32)},
    {CODEC_FIELD(struct limits, memory_mb, CODEC_U32)},
    {CODEC_FIELD(struct limits, output_kb, CODEC_U32)},
    {0},
};
const struct codec_shape limits_shape = {"limits", sizeof(struct limits), limits_fields, 0};

static const struct codec_field compare_fields[] = {
    {CODEC_FIELD(struct compare, mode, CODEC_ENUM), .names = compare_mode_names},
    {CODEC_FIELD(struct compare, ignore_case, CODEC_FLAG)},
    {CODEC_FIELD(struct compare, space_sensitive, CODEC_FLAG)},
    {CODEC_FIELD(struct compare, has_abs_tolerance, CODEC_FLAG)},
    {CODEC_FIELD(struct compare, has_rel_tolerance, CODEC_FLAG)},
    {CODEC_FIELD(struct compare, abs_tolerance, CODEC_REAL)},
    {CODEC_FIELD(struct compare, rel_tolerance, CODEC_REAL)},
    {0},
};
const struct codec_shape compare_shape = {"comparison", sizeof(struct compare), compare_fields, 0};

static const struct codec_field data_fields[] = {
    {CODEC_FIELD(struct data, present, CODEC_FLAG)},
    {CODEC_FIELD(struct data, bytes, CODEC_BYTES), .payload = true},
    {CODEC_FIELD(struct data, blob, CODEC_TEXT)},
    {CODEC_FIELD(struct data, size, CODEC_U64)},
    {0},
};
static const struct codec_shape data_shape = {"test data", sizeof(struct data), data_fields, 0};

static const struct codec_field file_fields[] = {
    {CODEC_FIELD(struct job_file, name, CODEC_TEXT)},
    {CODEC_FIELD(struct job_file, content, CODEC_BYTES)},
    {0},
};
static const struct codec_shape file_shape = {"file", sizeof(struct job_file), file_fields, 0};

static const struct codec_field program_fields[] = {
    {CODEC_FIELD(struct program, language, CODEC_TEXT)},
    {CODEC_FIELD(struct program, entry, CODEC_TEXT)},
    {CODEC_FIELD(struct program, files, CODEC_ARRAY), .shape = &file_shape,
     .count_offset = offsetof(struct program, file_count), .max = JOB_MAX_FILES, .payload = true},
    {CODEC_FIELD(struct program, args, CODEC_TEXTS), .max = JOB_MAX_ARGS, .payload = true},
    {CODEC_FIELD(struct program, compiler_options, CODEC_TEXTS), .max = JOB_MAX_ARGS},
    {0},
};
const struct codec_shape program_shape = {"program", sizeof(struct program), program_fields, 0};

static const struct codec_field checker_fields[] = {
    {CODEC_FIELD(struct checker, program, CODEC_STRUCT), .shape = &program_shape},
    {CODEC_FIELD(struct checker, limits, CODEC_STRUCT), .shape = &limits_shape},
    {CODEC_FIELD(struct checker, interactive, CODEC_FLAG)},
    {0},
};
const struct codec_shape checker_shape = {"checker", sizeof(struct checker), checker_fields, 0};

static const struct codec_field group_fields[] = {
    {CODEC_FIELD(struct group, name, CODEC_TEXT)},
    {CODEC_FIELD(struct group, points, CODEC_REAL)},
    {CODEC_FIELD(struct group, scoring, CODEC_ENUM), .names = group_scoring_names},
    {0},
};
const struct codec_shape group_shape = {"group", sizeof(struct group), group_fields, 0};

static const struct codec_field test_fields[] = {
    {CODEC_FIELD(struct test, id, CODEC_TEXT)},
    {CODEC_FIELD(struct test, input, CODEC_STRUCT), .shape = &data_shape},
    {CODEC_FIELD(struct test, expected, CODEC_STRUCT), .shape = &data_shape},
    {CODEC_FIELD(struct test, group, CODEC_TEXT)},
    {CODEC_FIELD(struct test, hidden, CODEC_FLAG)},
    {CODEC_FIELD(struct test, compare, CODEC_POINTER), .shape = &compare_shape},
    {CODEC_FIELD(struct test, checker_args, CODEC_TEXTS), .max = JOB_MAX_ARGS, .payload = true},
    {0},
};
const struct codec_shape test_shape = {"test", sizeof(struct test), test_fields, 0};

static const struct codec_field judge0_fields[] = {
    {CODEC_FIELD(struct judge0_origin, language_id, CODEC_U32)},
    {CODEC_FIELD(struct judge0_origin, language_name, CODEC_TEXT)},
    {CODEC_FIELD(struct judge0_origin, joins_streams, CODEC_FLAG)},
    {0},
};
static const struct codec_shape judge0_shape = {"Judge0 origin", sizeof(struct judge0_origin),
                                                judge0_fields, 0};

static const struct codec_field job_fields[] = {
    {CODEC_FIELD(struct job, id, CODEC_TEXT)},
    {CODEC_FIELD(struct job, caller, CODEC_TEXT)},
    {CODEC_FIELD(struct job, who, CODEC_TEXT)},
    {CODEC_FIELD(struct job, kind, CODEC_ENUM), .names = caller_kind_names},
    {CODEC_FIELD(struct job, job_class, CODEC_ENUM), .names = job_class_names},
    {CODEC_FIELD(struct job, tier, CODEC_TEXT)},
    {CODEC_FIELD(struct job, program, CODEC_STRUCT), .shape = &program_shape},
    {CODEC_FIELD(struct job, program_bytes, CODEC_U64)},
    {CODEC_FIELD(struct job, tests, CODEC_ARRAY), .shape = &test_shape,
     .count_offset = offsetof(struct job, test_count), .max = JOB_MAX_TESTS},
    {CODEC_FIELD(struct job, groups, CODEC_ARRAY), .shape = &group_shape,
     .count_offset = offsetof(struct job, group_count), .max = JOB_MAX_GROUPS},
    {CODEC_FIELD(struct job, compare, CODEC_STRUCT), .shape = &compare_shape},
    {CODEC_FIELD(struct job, checker, CODEC_POINTER), .shape = &checker_shape},
    {CODEC_FIELD(struct job, limits, CODEC_STRUCT), .shape = &limits_shape},
    {CODEC_FIELD(struct job, return_kb, CODEC_U32)},
    {CODEC_FIELD(struct job, stop_on_failure, CODEC_FLAG)},
    {CODEC_FIELD(struct job, normalize, CODEC_FLAG)},
    {CODEC_FIELD(struct job, isolation, CODEC_ENUM), .names = isolation_names},
    {CODEC_FIELD(struct job, function, CODEC_TEXT)},
    {CODEC_FIELD(struct job, rounds, CODEC_U32)},
    {CODEC_FIELD(struct job, suite, CODEC_TEXT)},
    {CODEC_FIELD(struct job, suite_owner, CODEC_TEXT)},
    {CODEC_FIELD(struct job, retain, CODEC_FLAG)},
    {CODEC_FIELD(struct job, judge0, CODEC_POINTER), .shape = &judge0_shape},
    {CODEC_FIELD(struct job, episode, CODEC_TEXT)},
    {CODEC_FIELD(struct job, datasets, CODEC_TEXTS), .max = JOB_MAX_DATASETS},
    {CODEC_FIELD(struct job, classified, CODEC_FLAG)},
    {CODEC_FIELD(struct job, observe, CODEC_FLAG)},
    {0},
};
const struct codec_shape job_shape = {"job", sizeof(struct job), job_fields, JOB_FORMAT};

uint32_t job_record_format(const struct job *job)
{
    bool other_tier = job->tier && strcmp(job->tier, tier_names[TIER_GVISOR]) != 0;
    bool newer = job->datasets.count || job->classified || job->observe || job->episode;
    return other_tier || newer ? 2 : 1;
}

int job_decode(struct span bytes, struct arena *arena, struct job *job, struct error *err)
{
    int result = codec_decode(&job_shape, bytes, arena, job, err);
    return result < 0 ? result : job_validate(job, err);
}
