/* The options that give a job data sets, or have it observed. */
#ifndef STOCKADE_CLI_DATA_OPTIONS_H
#define STOCKADE_CLI_DATA_OPTIONS_H

#include "cli/command.h"
#include "core/json.h"

extern const struct command_option data_options[]; /* --datasets and --observe. */

json_t *data_options_split(const char *words); /* At commas. */
/* Sets the request's `datasets` and `observe`, where they were given. */
void data_options_add(json_t *job, const struct invocation *call);
/* Prints a line on stderr for each effect in a result. */
void data_options_show_effects(const json_t *result);

#endif
