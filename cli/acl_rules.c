/* deploy/redis/ holds these as access strings. After a change, run `make acl-files`. */
#include "cli/acl_rules.h"

#include "core/redis.h"

#define USE(pattern) " ~" REDIS_PREFIX pattern
#define READ(pattern) " %R~" REDIS_PREFIX pattern
#define WRITE(pattern) " %W~" REDIS_PREFIX pattern
#define CHANNEL(pattern) " &" REDIS_PREFIX pattern

/* Nothing here lists keys, since their names hold the hashes of callers' keys. */
#define COMMANDS                                                                                   \
    " -@all +@string +@hash +@list +@set +@sortedset -@dangerous +del +unlink +exists +expire"     \
    " +pexpire +expireat +pexpireat +persist +pttl +eval +evalsha +publish +time +ping +select"    \
    " +info"

/* The bare prefix is the one key that every script declares. */
#define QUEUE USE("") USE("job:*") USE("queue:*") USE("fleet:*") USE("reconcile:*")

/* A suite's record ends in its hexadecimal id. Its tests are under "ID:data", which ends in a hex
 * digit too, so the character before is matched as well. */
#define SUITES_UNREAD USE("store:suite:*[^t]?") WRITE("store:suite:*")
#define STORE USE("store:expiry") USE("store:list:*") USE("store:blob:*") SUITES_UNREAD
#define STORAGE USE("blob:*") USE("storage:*") USE("storage-expiry:*")

static const struct {
    const char *name, *rules;
    const char *unmanaged; /* More rules. */
} roles[] = {
    {"broker", USE("*") CHANNEL("*") COMMANDS " +renamenx +subscribe +wait", ""},
    {"scheduler",
     QUEUE USE("idempotency:*") USE("usage:*") USE("webhook:*") USE("stats:*")
         STORE STORAGE CHANNEL("events") COMMANDS " +copy",
     " +bgrewriteaof"},
    {"worker", QUEUE USE("stats:1:lost*") READ("blob:*") CHANNEL("events") COMMANDS, ""},
    {"sentinel",
     " &+switch-master -@all +sentinel|master +sentinel|get-master-addr-by-name +subscribe"
     " +unsubscribe",
     ""},
};

bool acl_add_rules(struct buffer *out, const char *role, bool managed)
{
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        if (strcmp(roles[i].name, role) == 0) {
            buffer_format(out, "%s%s", roles[i].rules, managed ? "" : roles[i].unmanaged);
            return true;
        }
    }
    return false;
}
