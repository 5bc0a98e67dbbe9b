/* One HTTP request, from its route's handler to its answer.
 *
 * A handler answers exactly once, at once or from a later callback, with one of the request_reply
 * or request_refuse calls, and that call frees the request. Until then the request stays valid even
 * if the client has left; the answer is then dropped. */
#ifndef STOCKADE_BROKER_REQUEST_H
#define STOCKADE_BROKER_REQUEST_H

#include "core/json.h"
#include "core/redis.h"
#include "quotas/identify.h"
#include "scheduler/queue.h"

enum { REQUEST_MAX_PARAMS = 3, FIRST_REFUSAL_STATUS = 400, LAST_REFUSAL_STATUS = 599 };

/* What all requests share. It outlives them. */
struct broker {
    struct event_base *base;
    const struct config *config;
    struct redis *redis; /* For general use; nothing may block on it. */
    struct queue *queue;
    struct identifier *identifier;   /* quotas/identify.h */
    struct catalog *catalog;         /* broker/catalog.h */
    struct http_server *server;      /* broker/http.h */
    struct views *views;             /* broker/views.h */
    struct seats *seats;             /* broker/seats.h */
    struct seats *chain_seats;       /* For requests that run a broker/chain.h. */
    struct answers *answers;         /* broker/answers.h */
    struct suite_reads *suite_reads; /* broker/suite_reads.h */
    struct policy_file *policy;      /* broker/policy_file.h, or NULL. */
    bool stopping;                   /* Pending callbacks are being failed: start nothing new. */

    struct http_server *metrics_server; /* Or NULL. */
    uint64_t refusals[LAST_REFUSAL_STATUS - FIRST_REFUSAL_STATUS + 1];
    uint64_t policy_alerts;
};

struct request {
    struct broker *broker;
    const struct route *route;
    struct caller caller; /* Zeroed on a route that is open to all. */
    /* What each "*" of the route's pattern matched, percent-decoded: UTF-8, not empty, no NUL. */
    const char *params[REQUEST_MAX_PARAMS];
    /* Both are empty unless the route takes a body, and after request_drop_body. */
    struct span body;
    json_t *json;       /* An object, on a BODY_JSON route. Its strings may hold NULs. */
    struct arena arena; /* Freed with the request: the place for a handler's state. */

    /* The rest is for the broker's own plumbing. */
    struct exchange *exchange;
    const struct dialect *dialect; /* broker/dialect.h. NULL on the native API. */
    const char *episode_owner;     /* What submit_owner gives for an episode's token; else NULL. */
    bool identified, body_read, holds_suite;
    const char *language; /* For the audit line, once a job has named a known one. */
};

/* Each gives NULL if there is none. A query value is percent-decoded. */
const char *request_header(const struct request *request, const char *name);
const char *request_query(struct request *request, const char *name);
/* For a route that is open to all and identifies its caller by itself. */
void request_credentials(struct request *request, struct credentials *credentials);
/* Frees body and json early. Call it before a long wait. */
void request_drop_body(struct request *request);

/* For the coming answer, in place of any of that name. Control characters in the value become
 * spaces. */
void request_add_header(struct request *request, const char *name, const char *fmt, ...)
    __attribute__((format(printf, 3, 4)));
/* Adds RateLimit-Limit, -Remaining and -Reset, if the caller is counted. */
void request_add_usage(struct request *request, const struct usage *usage);

/* Takes over body. NULL sends none, as for 204. */
void request_reply_json(struct request *request, int status, json_t *body);
void request_reply_bytes(struct request *request, int status, const char *content_type,
                         struct span body);

/* Ends an answer that began with exchange_stream_start. */
void request_end_stream(struct request *request);

/* An error answer, as a value. */
struct problem {
    int status;
    char code[48];
    struct error error;     /* The message, and the field if there is one. */
    uint32_t retry_after_s; /* For 429 and 503; 0 is sent as 1. */
};
void problem_set(struct problem *problem, int status, const char *code, const char *fmt, ...)
    __attribute__((format(printf, 4, 5)));
/* From a failed call: -EMSGSIZE is 413 too_large, -EACCES 403 forbidden, -ENOENT 404 not_found,
 * -EBADMSG 400 unreadable, -EAGAIN 503 unavailable, and anything else 422 invalid_field. */
void problem_from_error(struct problem *problem, int result, const struct error *err);
void problem_from_outcome(struct problem *problem, const struct queue_outcome *outcome);
uint32_t problem_retry_after_s(const struct problem *problem); /* 0 if waiting will not help. */
json_t *problem_to_json(const struct problem *problem);        /* {"code", "message", "field"?} */

/* Writes the audit line alone, for a refusal within an answer. */
void request_audit(const struct request *request, const struct problem *problem);
/* Each sends {"error": ...}, or the dialect's own form, and writes the audit line. */
void request_refuse(struct request *request, int status, const char *code, const char *fmt, ...)
    __attribute__((format(printf, 4, 5)));
void request_refuse_problem(struct request *request, const struct problem *problem);
void request_refuse_error(struct request *request, int result, const struct error *err);
void request_refuse_outcome(struct request *request, const struct queue_outcome *outcome);
/* 503, for a Redis command that failed. The cause is not shown: it may name an address. */
void request_refuse_unavailable(struct request *request);

#endif
