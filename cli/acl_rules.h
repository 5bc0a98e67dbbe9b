/* What each role's Redis user may do. */
#ifndef STOCKADE_CLI_ACL_RULES_H
#define STOCKADE_CLI_ACL_RULES_H

#include "core/buffer.h"

/* Adds the role's rules, with a space before each. With managed, it leaves out commands that a
 * managed Redis does not have. Returns false if there is no such role. */
bool acl_add_rules(struct buffer *out, const char *role, bool managed);

#endif
