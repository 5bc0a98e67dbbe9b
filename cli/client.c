#include "cli/client.h"

#include <curl/curl.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <strings.h>
#include <sys/queue.h>
#include <unistd.h>

#include "cli/endpoint.h"
#include "cli/progress.h"
#include "cli/stack.h"
#include "core/clock.h"
#include "core/text.h"

enum {
    REPLY_MAX_BYTES = 1 << 30,
    CONNECT_SECONDS = 20,
    SILENT_SECONDS = 180, /* Longer than any wait that a route allows. */
    RECONNECTS = 30,
    RETRY_MS = 1000,
    NOTICE_EVERY_MS = 15000,
    POLL_MS = 200,
};

struct transfer {
    TAILQ_ENTRY(transfer) link;
    CURL *curl;
    struct curl_slist *headers;
    struct buffer body, answer;
    char failure[CURL_ERROR_SIZE];
    void *tag;
    bool repeatable, is_post;
    uint64_t resume_ms;        /* When to send it again; 0 while it is under way. */
    uint64_t refused_since_ms; /* 0 until it is told to wait. */
    unsigned reconnects;
};

struct client {
    struct endpoint endpoint;
    struct private_stack *stack;
    CURLM *multi;
    TAILQ_HEAD(, transfer) transfers;
    bool has_answered, interrupt_reported;
    uint64_t accepted_ms; /* When the service last took a POST. */
    uint64_t noticed_ms;
};

/* A signal handler can reach nothing else. */
static volatile sig_atomic_t caught_signal;

static struct client *client_new(const struct endpoint *endpoint, struct private_stack *stack)
{
    struct client *client = memory_new(1, sizeof(*client));
    client->endpoint = *endpoint;
    client->stack = stack;
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        abort();
    client->multi = curl_multi_init();
    TAILQ_INIT(&client->transfers);
    return client;
}

int client_open(struct client **out, const struct invocation *call, struct texts languages,
                struct error *err)
{
    *out = NULL;
    struct endpoint endpoint;
    int result = endpoint_read(&endpoint, call, err);
    if (result < 0)
        return result;
    struct private_stack *stack = NULL;
    if (!client_url(call)) {
        if (private_stack_start(&stack, call->config, languages, err) < 0)
            return -EIO;
        text_copy(endpoint.url, sizeof(endpoint.url), private_stack_url(stack));
        text_copy(endpoint.key, sizeof(endpoint.key), private_stack_key(stack));
        endpoint.is_loopback = true;
    }
    *out = client_new(&endpoint, stack);
    return 0;
}

int client_open_remote(struct client **out, const struct invocation *call, struct error *err)
{
    *out = NULL;
    if (!client_url(call))
        return error_set(err, EINVAL, "this needs a running service: give --url or STOCKADE_URL");
    return client_open(out, call, (struct texts){0}, err);
}

void client_close(struct client **client)
{
    if (!*client)
        return;
    client_abandon(*client);
    curl_multi_cleanup((*client)->multi);
    curl_global_cleanup();
    private_stack_stop((*client)->stack);
    explicit_bzero(*client, sizeof(**client));
    free(*client);
    *client = NULL;
}

void client_hurry(struct client *client, uint64_t seconds)
{
    client->endpoint.patience_s = 0;
    client->endpoint.timeout_s = seconds;
}

int client_exit_code(int result)
{
    if (result == -EINTR)
        return 128 + (caught_signal ? caught_signal : SIGINT);
    bool users = result == -EINVAL || result == -EACCES || result == -ENOENT || result == -EMSGSIZE;
    return users ? EXIT_USAGE : EXIT_SERVICE;
}

static void interrupt_cb(int number)
{
    caught_signal = number;
}

void client_catch_interrupts(struct client *client)
{
    (void)client;
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_handler = interrupt_cb, .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction before;
        /* Under nohup, a hang-up is to be ignored. */
        if (numbers[i] == SIGHUP && sigaction(SIGHUP, NULL, &before) == 0 &&
            before.sa_handler == SIG_IGN)
            continue;
        sigaction(numbers[i], &action, NULL);
    }
}

static size_t receive_cb(char *bytes, size_t size, size_t count, void *context)
{
    struct buffer *answer = context;
    if (size * count > REPLY_MAX_BYTES - answer->len)
        return 0;
    buffer_add(answer, bytes, size * count);
    return size * count;
}

static void add_header(struct transfer *transfer, const char *name, const char *value)
{
    AUTO_FREE char *line = memory_format("%s%s", name, value);
    transfer->headers = curl_slist_append(transfer->headers, line);
}

static void set_connection(struct transfer *transfer, const struct endpoint *endpoint)
{
    CURL *curl = transfer->curl;
    curl_easy_setopt(curl, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->failure);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive_cb);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer->answer);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "stockade");
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)endpoint->timeout_s);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)SILENT_SECONDS);
    if (endpoint->is_loopback)
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    if (endpoint->ca_file)
        curl_easy_setopt(curl, CURLOPT_CAINFO, endpoint->ca_file);
    if (endpoint->key[0])
        add_header(transfer, "Authorization: Bearer ", endpoint->key);
}

void client_start(struct client *client, const struct client_request *request, void *tag)
{
    struct transfer *transfer = memory_new(1, sizeof(*transfer));
    CURL *curl = transfer->curl = curl_easy_init();
    if (!curl)
        abort();
    transfer->tag = tag;
    transfer->is_post = strcmp(request->method, "POST") == 0;
    transfer->repeatable =
        request->repeatable || request->idempotency_key || strcmp(request->method, "GET") == 0;
    set_connection(transfer, &client->endpoint);

    AUTO_FREE char *url = memory_format("%s%s", client->endpoint.url, request->path);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    if (request->json)
        json_add_to(&transfer->body, request->json, JSON_COMPACT);
    else if (request->raw.data)
        buffer_add_span(&transfer->body, request->raw);
    if (request->json || request->raw.data || transfer->is_post) {
        add_header(transfer, "Content-Type: ",
                   request->raw.data ? "application/octet-stream" : "application/json");
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)transfer->body.len);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, buffer_text(&transfer->body));
    }
    if (request->idempotency_key)
        add_header(transfer, "Idempotency-Key: ", request->idempotency_key);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers);

    TAILQ_INSERT_TAIL(&client->transfers, transfer, link);
    curl_multi_add_handle(client->multi, curl);
}

static void transfer_free(struct client *client, struct transfer *transfer)
{
    TAILQ_REMOVE(&client->transfers, transfer, link);
    curl_multi_remove_handle(client->multi, transfer->curl);
    curl_easy_cleanup(transfer->curl);
    curl_slist_free_all(transfer->headers);
    buffer_free(&transfer->body);
    buffer_free(&transfer->answer);
    free(transfer);
}

void client_abandon(struct client *client)
{
    struct transfer *next = NULL;
    for (struct transfer *each = TAILQ_FIRST(&client->transfers); each; each = next) {
        next = TAILQ_NEXT(each, link);
        transfer_free(client, each);
    }
}

static int code_of_status(long status)
{
    static const struct {
        long status;
        int code;
    } codes[] = {{400, EINVAL}, {401, EACCES},   {403, EACCES}, {404, ENOENT}, {409, EINVAL},
                 {422, EINVAL}, {413, EMSGSIZE}, {429, EAGAIN}, {503, EAGAIN}};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (codes[i].status == status)
            return codes[i].code;
    return EIO;
}

static int describe_refusal(const struct client *client, const struct client_reply *reply,
                            struct error *err)
{
    const json_t *error = json_object_get(reply->json, "error");
    const char *message = json_text_at(error, "message");
    const char *field = json_text_at(error, "field");
    int code = code_of_status(reply->status);
    if (!message && reply->status == 413)
        return error_set(err, code, "the request is larger than the service takes");
    if (!message)
        return error_set(err, code, "%s answered with HTTP status %ld", client->endpoint.shown,
                         reply->status);
    if (reply->status == 401)
        return error_set(err, code, "%s (the key comes from STOCKADE_KEY or --key-file)", message);
    if (field && !strstr(message, field))
        return error_field(err, code, field, "%s", message);
    int result = error_set(err, code, "%s", message);
    text_copy(err->field, sizeof(err->field), field ? field : "");
    return result;
}

static int read_reply(struct client *client, struct transfer *transfer, CURLcode outcome,
                      struct client_reply *reply, struct error *err)
{
    if (outcome != CURLE_OK)
        return error_set(err, EIO, "no answer from %s: %s", client->endpoint.shown,
                         transfer->failure[0] ? transfer->failure : curl_easy_strerror(outcome));
    client->has_answered = true;
    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &reply->status);
    reply->json =
        json_loadb(buffer_text(&transfer->answer), transfer->answer.len, JSON_ALLOW_NUL, NULL);
    if (reply->status / 100 != 2)
        return describe_refusal(client, reply, err);
    if (transfer->is_post)
        client->accepted_ms = clock_ms();
    return 0;
}

/* How long to wait before the failed call is sent again; 0 if it is not to be. */
static uint64_t choose_pause(const struct client *client, struct transfer *transfer, long status,
                             struct error *err)
{
    if (status != 429 && status != 503) {
        bool lost = status == 0 || status == 502 || status == 504;
        bool again = lost && transfer->repeatable && client->has_answered && !client->stack &&
                     transfer->reconnects < MIN(RECONNECTS, client->endpoint.patience_s);
        transfer->reconnects++;
        return again ? RETRY_MS : 0;
    }
    curl_off_t asked_s = 0;
    curl_easy_getinfo(transfer->curl, CURLINFO_RETRY_AFTER, &asked_s);
    uint64_t pause_s = asked_s > 0 ? (uint64_t)asked_s : 1;
    if (!transfer->refused_since_ms)
        transfer->refused_since_ms = clock_ms();
    /* While the service takes the other calls, this one is only waiting for its turn. */
    uint64_t waited_s = (clock_ms() - MAX(transfer->refused_since_ms, client->accepted_ms)) / 1000;
    if (waited_s + pause_s <= client->endpoint.patience_s)
        return pause_s * 1000;
    error_wrap(err, 0, "the service asks to wait %llu s more, which is past --patience",
               (unsigned long long)pause_s);
    return 0;
}

static void postpone(struct client *client, struct transfer *transfer, uint64_t pause_ms,
                     const char *why)
{
    uint64_t now = clock_ms();
    if (!client->noticed_ms || now - client->noticed_ms >= NOTICE_EVERY_MS) {
        progress_note("waiting %llu s: %s", (unsigned long long)pause_ms / 1000, why);
        client->noticed_ms = now;
    }
    curl_multi_remove_handle(client->multi, transfer->curl);
    buffer_truncate(&transfer->answer, 0);
    transfer->resume_ms = now + pause_ms;
}

static void resume_due(struct client *client)
{
    uint64_t now = clock_ms();
    for (struct transfer *each = TAILQ_FIRST(&client->transfers); each;
         each = TAILQ_NEXT(each, link)) {
        if (each->resume_ms && each->resume_ms <= now) {
            each->resume_ms = 0;
            curl_multi_add_handle(client->multi, each->curl);
        }
    }
}

int client_next(struct client *client, void **tag, struct client_reply *reply, struct error *err)
{
    *tag = NULL;
    *reply = (struct client_reply){0};
    while (!TAILQ_EMPTY(&client->transfers)) {
        if (caught_signal && !client->interrupt_reported) {
            client->interrupt_reported = true;
            return error_set(err, EINTR, "interrupted");
        }
        resume_due(client);
        int count = 0;
        CURLMcode state = curl_multi_perform(client->multi, &count);
        if (state != CURLM_OK)
            return error_set(err, EIO, "libcurl failed: %s", curl_multi_strerror(state));
        const CURLMsg *message = curl_multi_info_read(client->multi, &count);
        if (!message) {
            curl_multi_poll(client->multi, NULL, 0, POLL_MS, NULL);
            continue;
        }
        struct transfer *transfer = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, (char **)&transfer);
        int result = read_reply(client, transfer, message->data.result, reply, err);
        uint64_t pause_ms = result < 0 && !client->interrupt_reported
                                ? choose_pause(client, transfer, reply->status, err)
                                : 0;
        if (!pause_ms) {
            *tag = transfer->tag;
            transfer_free(client, transfer);
            return result;
        }
        postpone(client, transfer, pause_ms, err->text);
        json_decref(reply->json);
        *reply = (struct client_reply){0};
    }
    return error_set(err, EIO, "no call is under way");
}

int client_call(struct client *client, const struct client_request *request,
                struct client_reply *reply, struct error *err)
{
    void *tag = NULL;
    client_start(client, request, NULL);
    int result = client_next(client, &tag, reply, err);
    client_abandon(client);
    return result;
}

int client_json(struct client *client, const char *method, const char *path, const json_t *body,
                json_t **answer, struct error *err)
{
    const struct client_request request = {.method = method, .path = path, .json = body};
    struct client_reply reply;
    int result = client_call(client, &request, &reply, err);
    if (result == 0 && answer && !reply.json && reply.status != 204)
        result = error_set(err, EIO, "%s did not answer in JSON", client->endpoint.shown);
    if (answer)
        *answer = result == 0 ? json_incref(reply.json) : NULL;
    json_decref(reply.json);
    return result;
}
