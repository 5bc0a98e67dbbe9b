#include "broker/broker.h"

#include <event2/event.h>
#include <malloc.h>

#include "broker/answers.h"
#include "broker/catalog.h"
#include "broker/cors.h"
#include "broker/dispatch.h"
#include "broker/policy_file.h"
#include "broker/seats.h"
#include "broker/suite_reads.h"
#include "broker/views.h"
#include "core/daemon.h"
#include "core/log.h"

enum { MAPPED_BLOCK_BYTES = 256 * 1024, METRICS_CONNECTIONS = 16 };

/* libevent's own words may name an address. */
static void libevent_log_cb(int severity, const char *message)
{
    (void)message;
    if (severity >= EVENT_LOG_WARN)
        log_message(LOG_WARNING, "libevent", "the event library reported a fault");
}

static void stop_cb(void *arg)
{
    struct broker *broker = arg;
    http_server_drain(broker->server);
}

static int open_parts(struct broker *broker, struct error *err)
{
    const struct config *config = broker->config;
    int result = cors_check_settings(config, err);
    if (result == 0)
        result = policy_file_new(&broker->policy, broker->base, config, err);
    if (result == 0)
        result = redis_new(&broker->redis, broker->base, config, err);
    if (result == 0)
        result = queue_new(&broker->queue, broker->base, config, err);
    if (result == 0)
        result = identifier_new(&broker->identifier, broker->base, config, err);
    if (result < 0)
        return result;
    broker->catalog = catalog_new(broker->queue);
    broker->answers = answers_new(config_number(config, "examples.memory_mb") * MIB);
    broker->views = views_new(broker->queue);
    broker->suite_reads = suite_reads_new();
    broker->seats = seats_new(config_number(config, "broker.max_waiters"));
    broker->chain_seats = seats_new(config_number(config, "broker.max_challenges"));
    struct http_handlers handlers = dispatch_handlers(broker);
    result = http_server_new(&broker->server, broker->base, config, "broker.listen",
                             config_number(config, "broker.max_connections"), &handlers, err);
    if (result < 0 || !*config_text(config, "broker.metrics_listen"))
        return result;
    handlers = dispatch_metrics_handlers(broker);
    return http_server_new(&broker->metrics_server, broker->base, config, "broker.metrics_listen",
                           METRICS_CONNECTIONS, &handlers, err);
}

/* Each part fails what is pending on it, and so every request is answered and freed. */
static void close_parts(struct broker *broker)
{
    broker->stopping = true;
    if (broker->suite_reads)
        suite_reads_stop(broker->suite_reads);
    if (broker->views)
        views_stop(broker->views);
    http_server_close(broker->server);
    http_server_close(broker->metrics_server);
    identifier_free(broker->identifier);
    queue_free(broker->queue);
    redis_free(broker->redis);
    http_server_free(broker->server);
    http_server_free(broker->metrics_server);
    views_free(broker->views);
    suite_reads_free(broker->suite_reads);
    catalog_free(broker->catalog);
    policy_file_free(broker->policy);
    answers_free(broker->answers);
    seats_free(broker->seats);
    seats_free(broker->chain_seats);
}

int broker_run(const struct config *config, struct error *err)
{
    /* Left alone, glibc raises this threshold and then keeps large freed bodies in its heap. */
    mallopt(M_MMAP_THRESHOLD, MAPPED_BLOCK_BYTES);
    struct broker broker = {.config = config};
    struct daemon *daemon = daemon_new(stop_cb, &broker);
    broker.base = daemon_base(daemon);
    event_set_log_callback(libevent_log_cb);

    int result = open_parts(&broker, err);
    if (result == 0)
        result = daemon_confine(config, err);
    if (result == 0) {
        log_fields(LOG_INFO, "listening",
                   json_pack("{sisb}", "port", (int)http_server_port(broker.server), "tls",
                             http_server_has_tls(broker.server)));
        if (broker.metrics_server)
            log_fields(LOG_INFO, "metrics_listening",
                       json_pack("{si}", "port", (int)http_server_port(broker.metrics_server)));
        log_fields(LOG_INFO, "ready", NULL);
        event_base_dispatch(broker.base);
    }
    close_parts(&broker);
    daemon_free(daemon);
    return result;
}
