/* Which Redis to talk to and as whom, from the redis.* settings. No message names any part of it.
 */
#ifndef STOCKADE_CORE_REDIS_TARGET_H
#define STOCKADE_CORE_REDIS_TARGET_H

#include <openssl/types.h>

#include "core/config.h"

enum { REDIS_MAX_SENTINELS = 9 };

struct redis_target {
    struct arena arena;
    const char *path; /* Of a unix socket; else NULL, and host and port hold. */
    /* The socket's folder, or -1. It reaches a path that is too long for a socket's address, or
     * that leads through a folder which the process can no longer enter once it is unprivileged. */
    int folder_fd;
    const char *host;
    uint16_t port;
    const char *user, *password; /* Each may be empty. */
    uint64_t database;
    SSL_CTX *tls;         /* Or NULL. */
    const char *tls_name; /* What a certificate must be for. NULL means the host. */

    /* With Sentinels, host and port are theirs to give. Each borrows from this target. */
    struct redis_target *sentinels;
    size_t sentinel_count;
    const char *primary_name;
};

/* Reads the certificate files now. Free *target after a failure too. -EINVAL: a bad setting. */
int redis_target_load(struct redis_target *target, const struct config *config, struct error *err);
/* A client session that accepts only a certificate for the target. NULL on failure. */
SSL *redis_target_session(const struct redis_target *target);
void redis_target_free(struct redis_target *target);

#endif
