/* Reading what the queue's scripts answer, and sending a script again. */
#ifndef STOCKADE_SCHEDULER_REPLIES_H
#define STOCKADE_SCHEDULER_REPLIES_H

#include "core/redis.h"

enum { JOB_RECORD_FORMAT = 2 }; /* As in lua/lib/base.lua. */

/* Whether the reply is a list that starts with word. */
bool reply_says(const redisReply *reply, const char *word);
/* A hash's field, given the hash as a flat list. The text is NULL if it is missing. */
const char *reply_text_at(const redisReply *pairs, const char *name);
uint64_t reply_number_at(const redisReply *pairs, const char *name);
/* The index of name among names, which end with NULL; 0 if it is NULL or not there. */
int name_index(const char *const *names, const char *name);

/* As redis_run, but leaves *args as it is, for another try. */
void script_run_copy(struct redis *redis, const struct redis_script *script,
                     const struct redis_args *args, redis_reply_fn *done, void *arg);

#endif
