/* A message is a header (its size, the message's type, and how many gVisor has dropped), then a
 * protocol buffer. The numbers below are those of gVisor's pkg/sentry/seccheck/points. */
#include "worker/effects.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>

#include "core/text.h"
#include "worker/protobuf.h"

enum { HEADER_BYTES = 8, MAX_TEXT_BYTES = 256, MAX_ARGS = 8 };
enum { STEP_ROOM_BYTES = 80 * 1024, JOB_ROOM_BYTES = 8 * 1024 * 1024 };
enum { MESSAGE_EXEC = 3, MESSAGE_RAW = 6, MESSAGE_OPEN = 7, MESSAGE_CONNECT = 10 };
enum { AT_CONTEXT = 1, AT_EXIT = 2, AT_FD_PATH = 5, AT_PATH = 6, AT_ADDRESS = 6, AT_FLAGS = 7 };
enum { CONTEXT_CREDENTIALS = 7, CONTEXT_CWD = 8, CREDENTIALS_UID = 1, EXIT_ERRNO = 2 };
enum { EXEC_PATH = 2, EXEC_ARGS = 3 };

size_t effects_room_bytes(size_t test_count)
{
    return MIN(JOB_ROOM_BYTES / MAX(test_count, (size_t)1), (size_t)STEP_ROOM_BYTES);
}

static void add_point(json_t *points, json_t *name, bool has_folder)
{
    json_array_append_new(points, json_pack("{so s[ss] s[s*]}", "name", name, "context_fields",
                                            "credentials", "cwd", "optional_fields",
                                            has_folder ? "fd_path" : NULL));
}

json_t *effects_session(const char *endpoint)
{
    static const int sends[] = {SYS_sendto, SYS_sendmsg, SYS_sendmmsg};
    json_t *points = json_array();
    add_point(points, json_string("sentry/execve"), false);
    add_point(points, json_string("syscall/openat/exit"), true);
    add_point(points, json_string("syscall/connect/exit"), false);
#ifdef SYS_open
    add_point(points, json_string("syscall/open/exit"), false);
    add_point(points, json_string("syscall/creat/exit"), false);
#endif
    for (size_t i = 0; i < COUNT_OF(sends); i++)
        add_point(points, json_sprintf("syscall/sysno/%d/exit", sends[i]), false);
    /* With retries a program that outruns the worker is slowed down, and loses no message. */
    return json_pack("{s{ss so s[{ss s{ss si}}]}}", "trace_session", "name", "Default", "points",
                     points, "sinks", "name", "remote", "config", "endpoint", endpoint, "retries",
                     500);
}

static void keep(struct effects *effects, enum effect_kind kind, json_t *given)
{
    AUTO_JSON json_t *entry = given;
    AUTO_BUFFER struct buffer text = {0};
    json_add_to(&text, entry, JSON_COMPACT);
    if (!effects->seen[kind])
        effects->seen[kind] = json_object();
    if (json_object_get(effects->seen[kind], buffer_text(&text)))
        return;
    if (effects->used_bytes[kind] + text.len + 1 > effects->room_bytes / EFFECT_KINDS) {
        effects->omitted++;
        return;
    }
    effects->used_bytes[kind] += text.len + 1;
    json_object_set(effects->seen[kind], buffer_text(&text), entry);
}

static json_t *short_text(struct span bytes)
{
    return json_from_bytes(span_slice(bytes, 0, MAX_TEXT_BYTES));
}

static json_t *error_json(uint64_t number)
{
    const char *name = number < 4096 ? strerrorname_np((int)number) : NULL;
    return number ? json_string(name ? name : "unknown") : json_null();
}

/* Follows the parts of path from *out, by their spelling alone. */
static void walk(struct buffer *out, struct span path)
{
    if (path.len && path.data[0] == '/')
        buffer_truncate(out, 0);
    while (path.len) {
        const uint8_t *slash = memchr(path.data, '/', path.len);
        struct span part = {path.data, slash ? (size_t)(slash - path.data) : path.len};
        path = span_slice(path, part.len + 1, SIZE_MAX);
        if (span_equal(part, span_of(".."))) {
            const uint8_t *last = out->len ? memrchr(out->data, '/', out->len) : NULL;
            buffer_truncate(out, last ? (size_t)(last - out->data) : 0);
        } else if (part.len && !span_equal(part, span_of("."))) {
            buffer_add_text(out, "/");
            buffer_add_span(out, part);
        }
    }
}

static bool is_within(const char *path, const char *folder)
{
    return text_starts_with(path, folder) && strchr("/", path[strlen(folder)]);
}

static const struct dataset *set_of(struct datasets sets, const char *path)
{
    for (size_t i = 0; i < sets.count && text_starts_with(path, DATASET_PLACE "/"); i++) {
        if (is_within(path + strlen(DATASET_PLACE "/"), sets.items[i].name))
            return &sets.items[i];
    }
    return NULL;
}

static const char *place_of(const char *path)
{
    static const char *const own[] = {"/job", "/build", "/work", "/tmp", "/dev/shm"};
    for (size_t i = 0; i < COUNT_OF(own); i++) {
        if (is_within(path, own[i]))
            return "job";
    }
    return "system";
}

static void add_open(struct effects *effects, struct span body, uint64_t error)
{
    AUTO_BUFFER struct buffer path = {0};
    walk(&path, protobuf_find(protobuf_find(body, AT_CONTEXT).bytes, CONTEXT_CWD).bytes);
    walk(&path, protobuf_find(body, AT_FD_PATH).bytes);
    walk(&path, protobuf_find(body, AT_PATH).bytes);
    if (!path.len)
        buffer_add_text(&path, "/");
    const struct dataset *set = set_of(effects->sets, buffer_text(&path));
    bool writes = protobuf_find(body, AT_FLAGS).number & (O_ACCMODE | O_CREAT | O_TRUNC);
    keep(effects,
         error ? EFFECT_FAILED_OPEN
         : set ? EFFECT_DATA
               : EFFECT_FILE,
         json_pack("{so ss ss so}", "path", short_text(buffer_span(&path)), "access",
                   writes ? "write" : "read", "label",
                   set ? dataset_label_names[set->label] : place_of(buffer_text(&path)), "error",
                   error_json(error)));
}

static void add_program(struct effects *effects, struct span body)
{
    json_t *args = json_array();
    struct protobuf_field field;
    for (struct span rest = body; json_array_size(args) < MAX_ARGS && protobuf_next(&rest, &field);)
        if (field.tag == EXEC_ARGS)
            json_array_append_new(args, short_text(field.bytes));
    keep(effects, EFFECT_PROGRAM,
         json_pack("{so so}", "path", short_text(protobuf_find(body, EXEC_PATH).bytes), "args",
                   args));
}

/* NULL unless it is an internet address. */
static json_t *address_json(struct span bytes)
{
    union {
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    } address = {.six = {0}};
    char host[INET6_ADDRSTRLEN];
    if (bytes.len)
        memcpy(&address, bytes.data, MIN(bytes.len, sizeof(address)));
    if (address.four.sin_family == AF_INET)
        return json_sprintf("%s:%u", inet_ntop(AF_INET, &address.four.sin_addr, host, sizeof(host)),
                            ntohs(address.four.sin_port));
    if (address.six.sin6_family == AF_INET6)
        return json_sprintf("[%s]:%u",
                            inet_ntop(AF_INET6, &address.six.sin6_addr, host, sizeof(host)),
                            ntohs(address.six.sin6_port));
    return NULL;
}

static void add_network(struct effects *effects, const char *call, json_t *address, uint64_t error)
{
    if (address)
        keep(effects, EFFECT_NETWORK,
             json_pack("{ss so so}", "call", call, "address", address, "error", error_json(error)));
}

static uint32_t little_endian(struct span bytes, size_t offset, size_t len)
{
    uint32_t number = 0;
    while (len--)
        number = number << 8 | bytes.data[offset + len];
    return number;
}

void effects_add(struct effects *effects, struct span message)
{
    if (message.len < HEADER_BYTES)
        return;
    uint32_t type = little_endian(message, 2, 2), dropped = little_endian(message, 4, 4);
    effects->omitted += dropped - MIN(effects->dropped, dropped);
    effects->dropped = MAX(effects->dropped, dropped);

    struct span body = span_slice(message, little_endian(message, 0, 2), SIZE_MAX);
    struct span context = protobuf_find(body, AT_CONTEXT).bytes;
    /* Root is the guest at its own work. No program can become root. */
    if (!protobuf_find(protobuf_find(context, CONTEXT_CREDENTIALS).bytes, CREDENTIALS_UID).number)
        return;
    uint64_t error = protobuf_find(protobuf_find(body, AT_EXIT).bytes, EXIT_ERRNO).number;
    /* Only a program's arguments can be spared. A deep working folder pushes all else out. */
    bool cut_in_args = type == MESSAGE_EXEC && protobuf_find(body, EXEC_ARGS).tag;
    if (message.len >= EFFECTS_MESSAGE_BYTES && !cut_in_args)
        effects->omitted++;
    else if (type == MESSAGE_EXEC)
        add_program(effects, body);
    else if (type == MESSAGE_OPEN)
        add_open(effects, body, error);
    else if (type == MESSAGE_CONNECT && error && error != EINPROGRESS)
        add_network(effects, "connect", address_json(protobuf_find(body, AT_ADDRESS).bytes), error);
    else if (type == MESSAGE_RAW && (error == ENETUNREACH || error == EHOSTUNREACH))
        add_network(effects, "send", json_null(), error);
}

static json_t *entries(const struct effects *effects, enum effect_kind first, enum effect_kind last)
{
    json_t *list = json_array();
    for (enum effect_kind kind = first; kind <= last; kind++) {
        json_t *seen = effects->seen[kind];
        for (void *at = json_object_iter(seen); at; at = json_object_iter_next(seen, at))
            json_array_append(list, json_object_iter_value(at));
    }
    return list;
}

void effects_take(struct effects *effects, struct buffer *out)
{
    AUTO_JSON json_t *all = json_pack(
        "{so so so sI}", "files", entries(effects, EFFECT_DATA, EFFECT_FAILED_OPEN), "programs",
        entries(effects, EFFECT_PROGRAM, EFFECT_PROGRAM), "network",
        entries(effects, EFFECT_NETWORK, EFFECT_NETWORK), "omitted", (json_int_t)effects->omitted);
    json_add_to(out, all, JSON_COMPACT);
    effects_free(effects);
}

void effects_free(struct effects *effects)
{
    for (size_t kind = 0; kind < EFFECT_KINDS; kind++)
        json_decref(effects->seen[kind]);
    *effects = (struct effects){effects->sets, effects->room_bytes, .dropped = effects->dropped};
}
