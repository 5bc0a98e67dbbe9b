/* The options that set a job's limits and its tier. */
#ifndef STOCKADE_CLI_LIMIT_OPTIONS_H
#define STOCKADE_CLI_LIMIT_OPTIONS_H

#include "cli/command.h"
#include "core/job.h"
#include "core/json.h"

/* --cpu-ms, --wall-ms, --memory-mb and --output-kb. */
extern const struct command_option limit_options[];

/* --tier. */
extern const struct command_option tier_options[];
/* Puts its value into a job, if it was given. job may be NULL, to check the value alone. */
int tier_options_apply(json_t *job, const struct invocation *call, struct error *err);

/* Changes only the limits that were given. */
int limit_options_read(struct limits *limits, const struct invocation *call, struct error *err);
/* A request's `limits`, without those that are 0. The caller owns it. */
json_t *limit_options_json(const struct limits *limits);

#endif
