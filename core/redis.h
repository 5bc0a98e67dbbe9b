/* One connection to Redis that keeps itself up. Commands go out in order. */
#ifndef STOCKADE_CORE_REDIS_H
#define STOCKADE_CORE_REDIS_H

#include <hiredis/hiredis.h>

#include "core/buffer.h"
#include "core/config.h"

/* Every key starts with this: one hash tag, and the version of the key layout. */
#define REDIS_PREFIX "{stockade}:1:"

struct event_base;
struct redis;

struct redis_script {
    const char *name, *sha1, *text;
};

/* A command's words, copied as they are added. Starts as {0}; sending it empties it. */
struct redis_args {
    struct buffer encoded;
    size_t count;
};
void redis_add(struct redis_args *args, const char *text); /* NULL is "". */
void redis_add_span(struct redis_args *args, struct span bytes);
void redis_add_number(struct redis_args *args, uint64_t number);
void redis_add_format(struct redis_args *args, const char *fmt, ...)
    __attribute__((format(printf, 2, 3)));

/* Called exactly once, and never from within the call that sent the command (but from within
 * redis_free). reply is borrowed. It is NULL if Redis is away, too slow, or answered with an error;
 * *err then says why. After a lost connection the command may or may not have run. */
typedef void redis_reply_fn(const redisReply *reply, const struct error *err, void *arg);

/* Connects to the setting redis.url in the background, and again whenever the connection is lost.
 * Commands wait for an attempt that is under way and fail soon if Redis is away. Fails only on bad
 * settings. Borrows base and config, and ignores SIGPIPE. Call it before daemon_confine, since it
 * opens the certificates and a socket's folder. */
int redis_new(struct redis **out, struct event_base *base, const struct config *config,
              struct error *err);
/* Fails every pending command first. Not from one of its own callbacks. Accepts NULL. */
void redis_free(struct redis *redis);
bool redis_connected(const struct redis *redis);

/* done may be NULL in each. */
void redis_send(struct redis *redis, struct redis_args *args, redis_reply_fn *done, void *arg);
/* For a command that blocks for up to block_ms. Give it a connection of its own. */
void redis_send_blocking(struct redis *redis, struct redis_args *args, uint64_t block_ms,
                         redis_reply_fn *done, void *arg);
/* KEYS[1] is REDIS_PREFIX, from which the script builds its keys, and args become ARGV. A script
 * that Redis has forgotten is sent again, so it may then run after later commands. */
void redis_run(struct redis *redis, const struct redis_script *script, struct redis_args *args,
               redis_reply_fn *done, void *arg);

/* Like redis_run, for a write that a client will be told of. With redis.wait_replicas, done is
 * called once that many replicas have it, or fails with REDIS_UNCONFIRMED. Other commands on the
 * connection can be held up for redis.wait_timeout_ms. */
void redis_run_kept(struct redis *redis, const struct redis_script *script, struct redis_args *args,
                    redis_reply_fn *done, void *arg);
/* The same for a write that costs its caller something. Once the replicas are seen to be missing,
 * it is not run, and fails with REDIS_NO_REPLICA. It may run after later commands. */
void redis_run_if_kept(struct redis *redis, const struct redis_script *script,
                       struct redis_args *args, redis_reply_fn *done, void *arg);
#define REDIS_UNCONFIRMED "too few of Redis's replicas confirmed this, so it may be kept or lost"
#define REDIS_NO_REPLICA "too few of Redis's replicas answer, so this was not tried"

/* Gives the connection over to one channel. After each (re)subscription heard gets a message with
 * data NULL, since messages may have been missed. Call it before daemon_confine. */
typedef void redis_message_fn(struct span message, void *arg);
void redis_subscribe(struct redis *redis, const char *channel, redis_message_fn *heard, void *arg);

/* Readers that take any reply, NULL too, and give NULL, "", empty or 0 for a wrong type. */
const redisReply *redis_at(const redisReply *array, size_t index);
size_t redis_count(const redisReply *array);
const char *redis_text(const redisReply *reply);
struct span redis_span(const redisReply *reply);
uint64_t redis_number(const redisReply *reply); /* An integer, or a string of digits. */
/* The value after name in a flat list of names and values. */
const redisReply *redis_field(const redisReply *pairs, const char *name);

#endif
