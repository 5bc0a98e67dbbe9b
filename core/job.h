/* A job: a program and its tests. Whoever builds or decodes one keeps its memory in an arena. */
#ifndef STOCKADE_CORE_JOB_H
#define STOCKADE_CORE_JOB_H

#include "core/codec.h"

enum { JOB_FORMAT = 1, JOB_ID_SIZE = 33 };

/* Bounds that no setting lifts. */
enum {
    JOB_MAX_TESTS = 10000,
    JOB_MAX_FILES = 256,
    JOB_MAX_ARGS = 64,
    JOB_MAX_ARG_BYTES = 4096,
    JOB_MAX_GROUPS = 256,
    JOB_MAX_DATASETS = 16,
    JOB_MAX_NAME_BYTES = 255, /* File names, test ids, group names. */
    JOB_MAX_CPU_MS = 600000,
    JOB_MAX_WALL_MS = 1800000,
    JOB_MAX_MEMORY_MB = 16384,
    JOB_MAX_OUTPUT_KB = 262144,
};

enum caller_kind { CALLER_ANONYMOUS, CALLER_USER, CALLER_SERVICE, CALLER_ADMIN, CALLER_KINDS };
enum job_class { CLASS_INTERACTIVE, CLASS_BATCH, CLASS_ANONYMOUS };
enum compare_mode { COMPARE_LINES, COMPARE_EXACT, COMPARE_TOKENS };
enum isolation { ISOLATION_PROCESS, ISOLATION_SHARED };
enum group_scoring { SCORING_ALL, SCORING_EACH }; /* All tests must pass, or each has its share. */

/* Indexed by the enums, and ending with NULL. */
extern const char *const caller_kind_names[];
extern const char *const job_class_names[];
extern const char *const compare_mode_names[];
extern const char *const isolation_names[];
extern const char *const group_scoring_names[];

struct limits {
    uint32_t cpu_ms, wall_ms, memory_mb, output_kb;
};

struct compare {
    enum compare_mode mode;
    bool ignore_case, space_sensitive;
    bool has_abs_tolerance, has_rel_tolerance;
    double abs_tolerance, rel_tolerance;
};

/* Test data: in the job itself, or stored as a blob. */
struct data {
    bool present;
    struct span bytes; /* Payload. */
    const char *blob;  /* The content's SHA-256 in hex, or NULL. */
    uint64_t size;     /* Of a blob. */
};

struct job_file {
    const char *name;
    struct span content;
};

/* A request's `source` is one of the files by now, and entry names one of them. */
struct program {
    const char *language;
    const char *entry;
    struct job_file *files; /* Payload. */
    size_t file_count;
    struct texts args;             /* Payload. */
    struct texts compiler_options; /* Each is one of the language's compile.options. */
};

/* Judges by the Kattis protocol, in a sandbox of its own. program.args are its flags. */
struct checker {
    struct program program;
    struct limits limits;
    bool interactive;
};

struct group {
    const char *name;
    double points;
    enum group_scoring scoring;
};

/* In a function test, input is the JSON list of arguments, and expected is a JSON object with
 * "returns" or "throws" and perhaps "args_after". */
struct test {
    const char *id;
    struct data input, expected;
    const char *group; /* Or NULL. */
    bool hidden;
    struct compare *compare;   /* Or NULL for the job's. */
    struct texts checker_args; /* Payload. Follow the checker's own. */
};

/* What a job that came through Judge0's routes needs to be shown in Judge0's form. */
struct judge0_origin {
    uint32_t language_id;
    const char *language_name;
    bool joins_streams; /* stderr is shown after stdout, as part of it. */
};

struct job {
    const char *id;
    const char *caller; /* Opaque. Fair turns and ownership go by it. */
    const char *who;    /* The caller, as the audit log may show it. */
    enum caller_kind kind;
    enum job_class job_class;
    const char *tier;    /* One of tier_names. */
    const char *episode; /* The id of the episode whose token sent it, or NULL. */

    struct program program;
    uint64_t program_bytes;
    struct test *tests;
    size_t test_count;
    struct group *groups;
    size_t group_count;
    struct compare compare;
    struct checker *checker; /* Or NULL. */
    struct limits limits;
    uint32_t return_kb;
    bool stop_on_failure;
    bool normalize; /* Input loses a BOM, has CRLF turned into LF and gets a final newline. */

    enum isolation isolation;
    const char *function; /* Or NULL. */
    uint32_t rounds;      /* 1, or 2 for a determinism check, whose second round is shuffled. */

    const char *suite; /* The suite that the tests came from, or NULL. */
    const char *suite_owner;
    bool retain;                  /* The operator keeps this caller's source after the job ends. */
    struct judge0_origin *judge0; /* Or NULL. With it, the webhook is Judge0's callback. */

    struct texts datasets; /* By name. */
    bool classified;       /* One of them is, and so is all that comes from the job. */
    bool observe;
};

extern const struct codec_shape job_shape, limits_shape, compare_shape, program_shape,
    checker_shape, group_shape, test_shape;

/* Every rule that does not depend on the caller or the language: bounds, names, repeated ids,
 * groups that exist, and settings that exclude each other. -EINVAL, with err->field in the
 * request's terms. It ignores id, caller and who. */
int job_validate(const struct job *job, struct error *err);
/* A relative path of plain parts: no "", "." or "..", no backslash or control character. */
bool job_file_name_is_valid(const char *name);
/* The format of the job's record in the queue: 1, or 2 if it relies on something that a process
 * which knows only 1 would ignore. Such a process neither claims the job nor shows it. */
uint32_t job_record_format(const struct job *job);
/* Decodes a whole job and validates it. */
int job_decode(struct span bytes, struct arena *arena, struct job *job, struct error *err);

#endif
