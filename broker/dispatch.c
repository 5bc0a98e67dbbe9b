#include "broker/dispatch.h"

#include <ctype.h>

#include "broker/cors.h"
#include "broker/dialect.h"
#include "broker/form.h"
#include "broker/json_body.h"
#include "broker/routes.h"
#include "broker/url.h"
#include "quotas/address.h"
#include "quotas/episode.h"

enum {
    IGNORED_BODY_BYTES = 4096,
    ENVELOPE_BYTES = 65536,    /* A job's names, options and arguments. */
    TEST_ENVELOPE_BYTES = 256, /* The same for each test. */
    ESCAPED_SIZE = 6,          /* The most that a byte takes in a JSON string. */
    /* Handling a body copies it three times: as JSON, as a job and as a Redis command. */
    BODY_COPIES = 3,
    PARSED_VALUE_BYTES = 256,
};

static const char empty_object[] = "{}";

static void refuse_fault(struct request *request, const struct http_fault *fault)
{
    if (fault->status)
        request_refuse(request, fault->status, fault->code, "%s", fault->message);
    else
        request_reply_json(request, 400, NULL);
}

/* curl labels any body as a form, but no JSON object starts with a letter. */
static bool is_form(const struct request *request, struct span body)
{
    if (request->route->body != BODY_JSON_OR_FORM)
        return false;
    const char *type = request_header(request, "Content-Type");
    return body.len == 0 ||
           (type && strcasestr(type, "x-www-form-urlencoded") && isalpha(body.data[0]));
}

static bool is_json(const struct request *request, struct span body)
{
    const struct route *route = request->route;
    if (route->body == BODY_JSON_OR_FORM)
        return !is_form(request, body);
    return route->body == BODY_JSON || (route->body == BODY_JSON_OR_NONE && body.len > 0);
}

static void reserved_cb(const struct http_fault *fault, struct span body, void *arg)
{
    struct request *request = arg;
    if (fault) {
        refuse_fault(request, fault);
        return;
    }
    struct error err = {0};
    int result = 0;
    request->body = body;
    if (is_form(request, body))
        result = form_parse(body, &request->json, &err);
    else if (is_json(request, body))
        result = json_body_parse(body, &request->json, &err);
    if (result < 0)
        request_refuse_error(request, result, &err);
    else
        request->route->handle(request);
}

static void body_cb(const struct http_fault *fault, struct span body, void *arg)
{
    struct request *request = arg;
    if (fault || request->route->body == BODY_NONE) {
        reserved_cb(fault, (struct span){0}, request);
        return;
    }
    struct error err = {0};
    size_t values = 0;
    size_t max_values = config_number(request->broker->config, "broker.max_json_values");
    int result = is_json(request, body) ? json_body_measure(body, max_values, &values, &err) : 0;
    if (result < 0)
        request_refuse_error(request, result, &err);
    else
        exchange_await_room(request->exchange, body.len * BODY_COPIES + values * PARSED_VALUE_BYTES,
                            reserved_cb, request);
}

static size_t body_limit(const struct request *request)
{
    const struct route *route = request->route;
    const struct allowance *allowance = &request->caller.allowance;
    size_t most = config_number(request->broker->config, "broker.max_body_mb") * MIB;
    if (route->body == BODY_NONE)
        return IGNORED_BODY_BYTES;
    if (route->max_body_bytes)
        return route->max_body_bytes;
    size_t content_kb = MIN(allowance->program_kb, most) + MIN(allowance->data_kb, most);
    return MIN(most, content_kb * KIB * ESCAPED_SIZE + ENVELOPE_BYTES +
                         MIN(allowance->tests, JOB_MAX_TESTS) * TEST_ENVELOPE_BYTES);
}

static void identified_cb(const struct caller *caller, const struct refusal *refusal, void *arg)
{
    struct request *request = arg;
    if (!caller) {
        struct problem problem;
        problem_set(&problem, refusal->status, refusal->code, "%s", refusal->message);
        problem.retry_after_s = refusal->retry_after_s;
        request_refuse_problem(request, &problem);
        return;
    }
    request->caller = *caller;
    request->identified = true;
    if (caller->episode.id[0]) {
        if (!request->route->episodes) {
            request_refuse(request, 403, "forbidden", "this route is not for an episode's token");
            return;
        }
        request->episode_owner =
            arena_format(&request->arena, EPISODE_OWNER_PREFIX "%s", caller->episode.id);
    }
    bool allowed = request->route->allow & (1U << caller->kind);
    if (allowed && request->body_read)
        body_cb(NULL, request->body, request);
    else if (allowed)
        exchange_read_body(request->exchange, body_limit(request), body_cb, request);
    else if (caller->kind == CALLER_ANONYMOUS)
        request_refuse(request, 401, "key_required", "this route needs an API key");
    else
        request_refuse(request, 403, "forbidden", "this route is not for a key of the kind %s",
                       caller_kind_names[caller->kind]);
}

static void identify_caller(struct request *request)
{
    struct credentials credentials;
    request_credentials(request, &credentials);
    identify(request->broker->identifier, &credentials, identified_cb, request);
}

static bool is_known(struct request *request)
{
    struct credentials credentials;
    request_credentials(request, &credentials);
    return identify_is_known(request->broker->identifier, &credentials);
}

static bool may_take_shortcut(struct request *request)
{
    return request->route->shortcut && !request_header(request, "Transfer-Encoding") &&
           exchange_body_size(request->exchange) <= strlen(empty_object);
}

static void shortcut_cb(const struct http_fault *fault, struct span body, void *arg)
{
    struct request *request = arg;
    if (fault) {
        refuse_fault(request, fault);
        return;
    }
    request->body = body;
    request->body_read = true;
    bool is_empty = body.len == 0 || span_equal(body, span_of(empty_object));
    if (!is_empty || !is_known(request) || !request->route->shortcut(request))
        identify_caller(request);
}

static bool fits(struct request *request, const struct route *route)
{
    return url_match(route->pattern, exchange_path(request->exchange), &request->arena,
                     request->params, REQUEST_MAX_PARAMS);
}

static void answer_unrouted(struct request *request, const struct route *table)
{
    AUTO_BUFFER struct buffer methods = {0};
    AUTO_BUFFER struct buffer for_pages = {0};
    for (const struct route *route = table; route->method; route++) {
        if (!fits(request, route))
            continue;
        buffer_format(&methods, "%s%s", methods.len ? ", " : "", route->method);
        if (route->cors)
            buffer_format(&for_pages, "%s%s", for_pages.len ? ", " : "", route->method);
    }
    if (methods.len == 0) {
        request_refuse(request, 404, "not_found", "there is no such route");
    } else if (strcmp(exchange_method(request->exchange), "OPTIONS") == 0 &&
               request_header(request, "Origin")) {
        cors_preflight(request, buffer_text(&for_pages));
    } else {
        request_add_header(request, "Allow", "%s", buffer_text(&methods));
        request_refuse(request, 405, "method_not_allowed", "this route takes %s",
                       buffer_text(&methods));
    }
}

static void dispatch(struct broker *broker, const struct route *table, struct exchange *exchange,
                     const struct http_fault *fault)
{
    struct request *request = memory_new(1, sizeof(*request));
    request->broker = broker;
    request->exchange = exchange;
    request->dialect = dialect_of(exchange_path(exchange));
    if (fault) {
        refuse_fault(request, fault);
        return;
    }
    const struct route *route = table;
    while (route->method &&
           (strcmp(route->method, exchange_method(exchange)) != 0 || !fits(request, route)))
        route++;
    if (!route->method) {
        answer_unrouted(request, table);
        return;
    }
    request->route = route;
    if (route->cors && !cors_allow(request) && cors_is_foreign_post(request)) {
        request_refuse(request, 403, "forbidden", "pages from this origin may not use this route");
        return;
    }
    if (route->allow & ALLOW_OPEN) {
        exchange_read_body(exchange, body_limit(request), body_cb, request);
        return;
    }
    if (may_take_shortcut(request))
        exchange_read_body(exchange, strlen(empty_object), shortcut_cb, request);
    else
        identify_caller(request);
}

static void head_cb(struct exchange *exchange, const struct http_fault *fault, void *arg)
{
    dispatch(arg, routes, exchange, fault);
}

static void metrics_head_cb(struct exchange *exchange, const struct http_fault *fault, void *arg)
{
    dispatch(arg, metrics_routes, exchange, fault);
}

static bool is_proxy_cb(const char *peer, void *arg)
{
    const struct broker *broker = arg;
    const char *const *entry = config_list(broker->config, "broker.trusted_proxies");
    for (; *entry; entry++) {
        struct network trusted;
        struct address client;
        /* Only a trusted peer is not its own client. */
        if (network_parse(*entry, &trusted) && !address_of_client(peer, NULL, &trusted, 1, &client))
            return true;
    }
    return false;
}

struct http_handlers dispatch_handlers(struct broker *broker)
{
    return (struct http_handlers){head_cb, is_proxy_cb, broker};
}

struct http_handlers dispatch_metrics_handlers(struct broker *broker)
{
    return (struct http_handlers){metrics_head_cb, is_proxy_cb, broker};
}
