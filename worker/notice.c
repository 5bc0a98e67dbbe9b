#include "worker/notice.h"

#include <arpa/inet.h>
#include <errno.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>

#include "core/clock.h"
#include "core/log.h"

enum { TIMEOUT_S = 5, MAX_BODY_BYTES = 1023, MAX_HEADER_BYTES = 8192 };

/* Each poll asks these in turn, and so starts with a new IMDSv2 token. */
enum question { ASK_TOKEN, ASK_SPOT, ASK_GROUP };
static const char *const paths[] = {
    [ASK_TOKEN] = "/latest/api/token",
    [ASK_SPOT] = "/latest/meta-data/spot/instance-action",
    [ASK_GROUP] = "/latest/meta-data/autoscaling/target-lifecycle-state",
};

struct notice_watch {
    struct evhttp_connection *connection;
    struct event *timer;
    char *host;
    uint64_t poll_ms;
    enum question question;
    char token[MAX_BODY_BYTES + 1];
    bool failing;
    notice_fn *noticed;
    void *arg;
};

static void ask_after(struct notice_watch *watch, enum question question, uint64_t ms)
{
    struct timeval delay = clock_timeval(ms);
    watch->question = question;
    evtimer_add(watch->timer, &delay);
}

static void end_poll(struct notice_watch *watch, bool failed, int status)
{
    if (failed && !watch->failing)
        log_message(LOG_WARNING, "notices_unavailable",
                    "no usable answer from %s (status %d); still asking", paths[watch->question],
                    status);
    if (!failed && watch->failing)
        log_fields(LOG_INFO, "notices_available", NULL);
    watch->failing = failed;
    ask_after(watch, ASK_TOKEN, watch->poll_ms);
}

/* 404 is the usual answer: nothing is planned, or the machine is in no group. */
static void answer_cb(struct evhttp_request *request, void *arg)
{
    struct notice_watch *watch = arg;
    int status = request ? evhttp_request_get_response_code(request) : 0;
    char body[MAX_BODY_BYTES + 1] = "";
    if (status == HTTP_OK)
        evbuffer_remove(evhttp_request_get_input_buffer(request), body, MAX_BODY_BYTES);
    body[strcspn(body, "\r\n")] = '\0';

    bool understood = status == HTTP_OK || status == HTTP_NOTFOUND;
    if (watch->question == ASK_TOKEN ? !*body : !understood) {
        end_poll(watch, true, status);
    } else if (watch->question == ASK_TOKEN) {
        memcpy(watch->token, body, sizeof(body));
        ask_after(watch, ASK_SPOT, 0);
    } else if (watch->question == ASK_SPOT && status == HTTP_OK) {
        watch->noticed("spot_interruption", watch->arg);
    } else if (watch->question == ASK_SPOT) {
        ask_after(watch, ASK_GROUP, 0);
    } else if (strcmp(body, "Terminated") == 0) {
        watch->noticed("scale_in", watch->arg);
    } else {
        end_poll(watch, false, status);
    }
}

static void ask_cb(evutil_socket_t fd, short what, void *arg)
{
    (void)fd, (void)what;
    struct notice_watch *watch = arg;
    bool for_token = watch->question == ASK_TOKEN;
    struct evhttp_request *request = evhttp_request_new(answer_cb, watch);
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Host", watch->host);
    evhttp_add_header(headers, "Connection", "close");
    if (for_token)
        evhttp_add_header(headers, "X-aws-ec2-metadata-token-ttl-seconds", "60");
    else
        evhttp_add_header(headers, "X-aws-ec2-metadata-token", watch->token);
    if (evhttp_make_request(watch->connection, request, for_token ? EVHTTP_REQ_PUT : EVHTTP_REQ_GET,
                            paths[watch->question]) < 0)
        end_poll(watch, true, 0);
}

/* A name would be looked up on the worker's loop, which keeps the deadlines. */
static bool is_usable(const struct evhttp_uri *uri)
{
    struct in_addr address;
    const char *scheme = evhttp_uri_get_scheme(uri), *host = evhttp_uri_get_host(uri);
    const char *path = evhttp_uri_get_path(uri);
    return scheme && strcmp(scheme, "http") == 0 && host &&
           inet_pton(AF_INET, host, &address) == 1 && (!*path || strcmp(path, "/") == 0) &&
           !evhttp_uri_get_userinfo(uri) && !evhttp_uri_get_query(uri);
}

static void uri_drop(struct evhttp_uri **uri)
{
    if (*uri)
        evhttp_uri_free(*uri);
}

int notice_watch_new(struct notice_watch **out, struct event_base *base,
                     const struct config *config, notice_fn *noticed, void *arg, struct error *err)
{
    *out = NULL;
    const char *url = config_text(config, "worker.notice_url");
    if (!*url)
        return 0;
    __attribute__((cleanup(uri_drop))) struct evhttp_uri *uri = evhttp_uri_parse(url);
    if (!uri || !is_usable(uri))
        return error_set(err, EINVAL, "worker.notice_url must be http://IPV4_ADDRESS[:PORT]");

    int port = evhttp_uri_get_port(uri);
    struct notice_watch *watch = memory_new(1, sizeof(*watch));
    *watch = (struct notice_watch){
        .connection = evhttp_connection_base_new(base, NULL, evhttp_uri_get_host(uri),
                                                 (uint16_t)(port < 0 ? 80 : port)),
        .timer = evtimer_new(base, ask_cb, watch),
        .host = memory_string(evhttp_uri_get_host(uri)),
        .poll_ms = config_number(config, "worker.notice_poll_ms"),
        .noticed = noticed,
        .arg = arg,
    };
    evhttp_connection_set_timeout(watch->connection, TIMEOUT_S);
    evhttp_connection_set_max_body_size(watch->connection, MAX_BODY_BYTES);
    evhttp_connection_set_max_headers_size(watch->connection, MAX_HEADER_BYTES);
    ask_after(watch, ASK_TOKEN, 0);
    *out = watch;
    return 0;
}

void notice_watch_free(struct notice_watch *watch)
{
    if (!watch)
        return;
    evhttp_connection_free(watch->connection);
    event_free(watch->timer);
    free(watch->host);
    free(watch);
}
