/* Episode tokens: a key's authority, narrowed for one episode. Their records are described in
 * lua/lib/episodes.lua. */
#ifndef STOCKADE_QUOTAS_EPISODE_H
#define STOCKADE_QUOTAS_EPISODE_H

#include "core/json.h"
#include "core/redis.h"
#include "quotas/caller.h"

enum {
    EPISODE_FORMAT = 1,
    EPISODE_MAX_RUNS = 1000,
    EPISODE_MAX_LIFETIME_S = 7 * 86400,
};

#define EPISODE_TOKEN_PREFIX "stk_ep_"
/* With an episode's id after it, this stands for an owner who has only that episode's jobs. */
#define EPISODE_OWNER_PREFIX "episode:"

/* Whether name is one of the words of list. */
bool episode_lists(const char *list, const char *name);
/* Whether owner, a caller's id or an episode's, owns the job. */
bool episode_or_caller_owns(const char *owner, const struct job *job);

/* Each reads the fields of an episode's record. */
void episode_read_scope(const redisReply *record, struct episode_scope *scope);
json_t *episode_json(const redisReply *record, uint64_t now_ms);

#endif
