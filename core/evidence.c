#include "core/evidence.h"

static const struct codec_field stream_fields[] = {
    {CODEC_FIELD(struct stream_evidence, excerpt, CODEC_BYTES), .payload = true},
    {CODEC_FIELD(struct stream_evidence, bytes, CODEC_U64)},
    {CODEC_FIELD(struct stream_evidence, sha256, CODEC_TEXT)},
    {0},
};
static const struct codec_shape stream_shape = {"stream", sizeof(struct stream_evidence),
                                                stream_fields, 0};

static const struct codec_field compile_fields[] = {
    {CODEC_FIELD(struct compile_evidence, ok, CODEC_FLAG)},
    {CODEC_FIELD(struct compile_evidence, output, CODEC_BYTES), .payload = true},
    {CODEC_FIELD(struct compile_evidence, message, CODEC_TEXT)},
    {CODEC_FIELD(struct compile_evidence, cpu_ms, CODEC_U32)},
    {CODEC_FIELD(struct compile_evidence, wall_ms, CODEC_U32)},
    {CODEC_FIELD(struct compile_evidence, artifact_bytes, CODEC_U64)},
    {CODEC_FIELD(struct compile_evidence, effects, CODEC_BYTES), .payload = true},
    {0},
};
const struct codec_shape compile_evidence_shape = {
    "compiler's evidence", sizeof(struct compile_evidence), compile_fields, EVIDENCE_FORMAT};

static const struct codec_field test_fields[] = {
    {CODEC_FIELD(struct test_evidence, id, CODEC_TEXT)},
    {CODEC_FIELD(struct test_evidence, verdict, CODEC_ENUM), .names = verdict_names},
    {CODEC_FIELD(struct test_evidence, exited, CODEC_FLAG)},
    {CODEC_FIELD(struct test_evidence, exit_code, CODEC_I32)},
    {CODEC_FIELD(struct test_evidence, signal, CODEC_TEXT)},
    {CODEC_FIELD(struct test_evidence, cpu_ms, CODEC_U32)},
    {CODEC_FIELD(struct test_evidence, wall_ms, CODEC_U32)},
    {CODEC_FIELD(struct test_evidence, memory_kb, CODEC_U64)},
    {CODEC_FIELD(struct test_evidence, message, CODEC_TEXT)},
    {CODEC_FIELD(struct test_evidence, out, CODEC_STRUCT), .shape = &stream_shape},
    {CODEC_FIELD(struct test_evidence, err, CODEC_STRUCT), .shape = &stream_shape},
    {CODEC_FIELD(struct test_evidence, judge_message, CODEC_TEXT)},
    {CODEC_FIELD(struct test_evidence, has_score, CODEC_FLAG)},
    {CODEC_FIELD(struct test_evidence, score, CODEC_REAL)},
    {CODEC_FIELD(struct test_evidence, outcome, CODEC_BYTES), .payload = true},
    {CODEC_FIELD(struct test_evidence, behaviour, CODEC_TEXT)},
    {CODEC_FIELD(struct test_evidence, effects, CODEC_BYTES), .payload = true},
    {0},
};
const struct codec_shape test_evidence_shape = {"test's evidence", sizeof(struct test_evidence),
                                                test_fields, EVIDENCE_FORMAT};

static const struct codec_field pass_fields[] = {
    {CODEC_FIELD(struct pass_evidence, round, CODEC_U32)},
    {CODEC_FIELD(struct pass_evidence, pass, CODEC_U32)},
    {CODEC_FIELD(struct pass_evidence, worker, CODEC_TEXT)},
    {CODEC_FIELD(struct pass_evidence, tier, CODEC_TEXT)},
    {CODEC_FIELD(struct pass_evidence, image, CODEC_TEXT)},
    {CODEC_FIELD(struct pass_evidence, runtime, CODEC_TEXT)},
    {CODEC_FIELD(struct pass_evidence, ended, CODEC_ENUM), .names = ended_names},
    {CODEC_FIELD(struct pass_evidence, message, CODEC_TEXT)},
    {CODEC_FIELD(struct pass_evidence, started_ms, CODEC_U64)},
    {CODEC_FIELD(struct pass_evidence, wall_ms, CODEC_U32)},
    {CODEC_FIELD(struct pass_evidence, warm, CODEC_FLAG)},
    {CODEC_FIELD(struct pass_evidence, evidence_sha256, CODEC_TEXT)},
    {CODEC_FIELD(struct pass_evidence, manifest_sha256, CODEC_TEXT)},
    {0},
};
const struct codec_shape pass_evidence_shape = {"pass's evidence", sizeof(struct pass_evidence),
                                                pass_fields, EVIDENCE_FORMAT};
