/* The HTTP client of every command that talks to a broker. */
#ifndef STOCKADE_CLI_CLIENT_H
#define STOCKADE_CLI_CLIENT_H

#include "cli/command.h"
#include "core/json.h"

/* --url, --key-file, --ca-file and --patience. List it among a command's options. */
extern const struct command_option client_options[];

struct client;
void client_close(struct client **client); /* Stops a private stack. Accepts and leaves NULL. */
#define AUTO_CLIENT __attribute__((cleanup(client_close)))

/* Talks to --url or STOCKADE_URL, with --key-file or STOCKADE_KEY. Without a URL it starts a
 * private stack with the images in languages (empty: all). -EINVAL: an option is wrong. */
int client_open(struct client **out, const struct invocation *call, struct texts languages,
                struct error *err);
/* The same for a command that makes no sense without a running service: -EINVAL without a URL. */
int client_open_remote(struct client **out, const struct invocation *call, struct error *err);
/* From now on no call is repeated, and one fails if it takes that long. */
void client_hurry(struct client *client, uint64_t seconds);
/* The URL that the options or the environment name, or NULL if a private stack would start. */
const char *client_url(const struct invocation *call);
/* EXIT_USAGE for a failed call that is the user's to mend, else EXIT_SERVICE. */
int client_exit_code(int result);

struct client_request {
    const char *method;          /* "GET", "POST", "PATCH" or "DELETE". */
    const char *path;            /* "/v1/jobs?wait=30" */
    const json_t *json;          /* The body, */
    struct span raw;             /* or else these bytes, if data is not NULL. */
    const char *idempotency_key; /* Or NULL. */
    bool repeatable;             /* Sending it twice does no harm. GET and a key imply this. */
};

struct client_reply {
    long status;  /* 0 if there was no answer. */
    json_t *json; /* The caller owns it. NULL if the body was not JSON. */
};

/* Blocks until the call ends. After 429 or 503 it says on stderr that it waits, waits as long as
 * Retry-After asks and tries again, up to --patience in all. It also repeats a repeatable call
 * when the connection to a service that has answered before breaks.
 * Returns 0 for a 2xx. Otherwise err has the service's message, *reply is still filled, and:
 * -EINVAL 400, 409 and 422; -EACCES 401 and 403; -ENOENT 404; -EMSGSIZE 413; -EAGAIN patience ran
 * out; -EIO no answer, or any other. */
int client_call(struct client *client, const struct client_request *request,
                struct client_reply *reply, struct error *err);
/* The same for JSON in (or NULL) and JSON out (or NULL). *answer is NULL on failure. */
int client_json(struct client *client, const char *method, const char *path, const json_t *body,
                json_t **answer, struct error *err);

/* Several calls at once. client_start copies the request; client_next blocks until one of the
 * started calls ends, gives its tag and returns as client_call does. Do not use client_call while
 * any is under way. */
void client_start(struct client *client, const struct client_request *request, void *tag);
int client_next(struct client *client, void **tag, struct client_reply *reply, struct error *err);
void client_abandon(struct client *client); /* Drops every started call. */
/* From now on SIGINT, SIGTERM and SIGHUP make the call under way, or the next one, return -EINTR.
 * A second signal ends the process. */
void client_catch_interrupts(struct client *client);

#endif
