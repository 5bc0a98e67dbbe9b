/* Keeps the rules of the setting policy.file, and follows changes to that file. */
#ifndef STOCKADE_BROKER_POLICY_FILE_H
#define STOCKADE_BROKER_POLICY_FILE_H

#include "core/config.h"
#include "quotas/rules.h"

struct event_base;
struct policy_file;

/* *out stays NULL if the setting is empty. -EINVAL: the file is unreadable or bad. */
int policy_file_new(struct policy_file **out, struct event_base *base, const struct config *config,
                    struct error *err);
void policy_file_free(struct policy_file *file); /* Accepts NULL. */

/* Each accepts NULL, which has no rules. They last until the event loop turns. */
const struct rules *policy_file_rules(const struct policy_file *file);
/* Whether the file was refused, so that older rules are in force. */
bool policy_file_is_refused(const struct policy_file *file);

#endif
