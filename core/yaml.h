#ifndef STOCKADE_CORE_YAML_H
#define STOCKADE_CORE_YAML_H

#include "core/error.h"
#include "core/json.h"

/* Reads one YAML document (UTF-8 or UTF-16, with or without a BOM) as JSON values. Every scalar
 * becomes a string, except a plain null, ~ or nothing, which is null, as is an empty document.
 * Depth and the expansion of aliases are bounded; repeated keys are refused. Errors name the line.
 * The caller owns *out. */
int yaml_to_json(struct span text, json_t **out, struct error *err);
/* The same, and it notes in lines, an empty object, where each member and item starts. */
int yaml_to_json_with_lines(struct span text, json_t **out, json_t *lines, struct error *err);
/* Each counts from 1, and gives 0 for what is missing or lies within an alias. */
size_t yaml_member_line(const json_t *lines, const json_t *map, const char *key);
size_t yaml_item_line(const json_t *lines, const json_t *list, size_t index);

#endif
