#include "worker/observer.h"

#include <errno.h>
#include <event2/event.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "core/file.h"
#include "core/hash.h"
#include "worker/effects.h"

enum {
    MESSAGES_AT_ONCE = 64,   /* So that a flood does not hold up other slots. */
    BACKLOG_MESSAGES = 4096, /* More than the socket can hold. */
    NAME_SIZE = 33,
};

struct observer {
    struct event_base *base;
    int fd; /* The listener, and then the one connection. */
    struct event *readable;
    bool connected, greeted;
    struct effects effects;
    struct buffer taken;
};

static void read_messages(struct observer *observer, size_t most)
{
    static const uint8_t version_one[] = {1 << 3, 1};
    uint8_t message[EFFECTS_MESSAGE_BYTES];
    while (observer->connected && most--) {
        ssize_t got = recv(observer->fd, message, sizeof(message), 0);
        if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
            event_del(observer->readable);
        if (got <= 0)
            return;
        if (observer->greeted)
            effects_add(&observer->effects, (struct span){message, (size_t)got});
        else
            send(observer->fd, version_one, sizeof(version_one), MSG_NOSIGNAL);
        observer->greeted = true;
    }
}

static void readable_cb(evutil_socket_t fd, short what, void *arg);

static void watch(struct observer *observer, int fd)
{
    if (observer->readable)
        event_free(observer->readable);
    file_close(&observer->fd);
    observer->fd = fd;
    observer->readable = event_new(observer->base, fd, EV_READ | EV_PERSIST, readable_cb, observer);
    event_add(observer->readable, NULL);
}

/* The socket has an abstract name, since a path in the data folder may be too long for one. Any
 * user of the host can connect to such a name. */
static void accept_runtime(struct observer *observer)
{
    int fd = accept4(observer->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    struct ucred peer;
    socklen_t len = sizeof(peer);
    observer->connected =
        fd >= 0 && getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &len) == 0 && peer.uid == 0;
    if (observer->connected)
        watch(observer, fd);
    else
        file_close(&fd);
}

static void readable_cb(evutil_socket_t fd, short what, void *arg)
{
    (void)fd, (void)what;
    struct observer *observer = arg;
    if (observer->connected)
        read_messages(observer, MESSAGES_AT_ONCE);
    else
        accept_runtime(observer);
}

int observer_new(struct observer **out, struct event_base *base, const char *session_path,
                 struct datasets sets, size_t test_count, struct error *err)
{
    *out = NULL;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    hash_random_hex(address.sun_path + 1, NAME_SIZE);
    AUTO_FREE char *endpoint = memory_format("@%s", address.sun_path + 1);
    AUTO_JSON json_t *session = effects_session(endpoint);
    if (json_dump_file(session, session_path, 0) < 0)
        return error_system(err, errno, "cannot write %s", session_path);

    AUTO_FD int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    socklen_t len = offsetof(struct sockaddr_un, sun_path) + NAME_SIZE;
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, len) < 0 || listen(fd, 4) < 0)
        return error_system(err, errno, "cannot listen for a sandbox's trace");
    *out = memory_new(1, sizeof(**out));
    **out = (struct observer){
        base, -1, .effects = {.sets = sets, .room_bytes = effects_room_bytes(test_count)}};
    watch(*out, fd);
    fd = -1;
    return 0;
}

/* gVisor sends a message before the call returns, so all of an ended step's have arrived. */
struct span observer_take(struct observer *observer)
{
    if (!observer)
        return (struct span){0};
    read_messages(observer, BACKLOG_MESSAGES);
    buffer_truncate(&observer->taken, 0);
    effects_take(&observer->effects, &observer->taken);
    return buffer_span(&observer->taken);
}

void observer_free(struct observer *observer)
{
    if (!observer)
        return;
    event_free(observer->readable);
    file_close(&observer->fd);
    effects_free(&observer->effects);
    buffer_free(&observer->taken);
    free(observer);
}
