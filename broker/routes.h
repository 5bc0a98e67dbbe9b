/* The table of routes, in routes.c. To add one, declare its handler here and add a row there. */
#ifndef STOCKADE_BROKER_ROUTES_H
#define STOCKADE_BROKER_ROUTES_H

#include "broker/request.h"

enum {
    ALLOW_ANONYMOUS = 1 << CALLER_ANONYMOUS,
    ALLOW_USER = 1 << CALLER_USER,
    ALLOW_SERVICE = 1 << CALLER_SERVICE,
    ALLOW_ADMIN = 1 << CALLER_ADMIN,
    ALLOW_PUBLISHERS = ALLOW_SERVICE | ALLOW_ADMIN,
    ALLOW_SIGNED_IN = ALLOW_USER | ALLOW_SERVICE | ALLOW_ADMIN,
    ALLOW_CALLERS = ALLOW_ANONYMOUS | ALLOW_SIGNED_IN,
    ALLOW_OPEN = 1 << CALLER_KINDS, /* Nobody is identified, and Authorization is ignored. */
};

enum body_kind {
    BODY_NONE, /* A small body is ignored. */
    BODY_JSON, /* An object. */
    BODY_JSON_OR_NONE,
    BODY_JSON_OR_FORM, /* A form becomes an object of strings, and no body an empty object. */
    BODY_BYTES,        /* Anything. */
};

typedef void route_fn(struct request *request);

struct route {
    const char *method;
    const char *pattern; /* A part that is a star matches any one part of the path. */
    unsigned allow;      /* Left out, it admits nobody. */
    enum body_kind body;
    /* 0: what the caller's program_kb and data_kb need, up to broker.max_body_mb. */
    size_t max_body_bytes;
    bool cors;     /* Pages from broker.cors_origins may call it. */
    bool episodes; /* An episode's token may call it, if its key may. */
    route_fn *handle;
    /* Optional, for an answer that costs nothing and is the same for every caller. It is tried
     * before Redis is asked who calls, if the credentials were lately good and the body is empty
     * or {}. Returns whether it has answered. */
    bool (*shortcut)(struct request *request);
};

extern const struct route routes[];         /* Ends with {0}. The first match wins. */
extern const struct route metrics_routes[]; /* The same for broker.metrics_listen. */

route_fn route_job_submit, route_job_get, route_job_cancel, route_job_events;
route_fn route_explain, route_episode_mint, route_episode_get, route_episode_close;
route_fn route_batch_submit, route_batch_get;
route_fn route_blob_put, route_blob_get, route_blob_read, route_blob_list, route_blob_delete;
route_fn route_suite_add, route_suite_get, route_suite_list, route_suite_delete;
route_fn route_page; /* For any path in the table of pages.c. */
route_fn route_languages, route_healthz, route_readyz;
route_fn route_stats, route_metrics, route_worker_drain;
route_fn route_dataset_add, route_dataset_list, route_dataset_remove;
route_fn route_me, route_settings_get, route_settings_change;
route_fn route_key_add, route_key_list, route_key_change, route_key_revoke;
route_fn route_example_publish, route_example_list, route_example_get, route_example_delete;
route_fn route_example_recheck, route_example_run;
route_fn route_judge0_submit, route_judge0_submit_batch, route_judge0_get, route_judge0_get_batch;
route_fn route_judge0_list, route_judge0_delete, route_judge0_statuses, route_judge0_workers;
route_fn route_judge0_languages, route_judge0_all_languages, route_judge0_language;
route_fn route_judge0_about, route_judge0_version, route_judge0_config, route_judge0_authenticate;
route_fn route_piston_runtimes, route_piston_execute;
route_fn route_piston_packages, route_piston_change_packages;
bool route_example_shortcut(struct request *request);
route_fn route_challenge_describe, route_challenge_make, route_challenge_grade;
route_fn route_challenge_mutate;

#endif
