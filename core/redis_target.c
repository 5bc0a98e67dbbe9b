#include "core/redis_target.h"

#include <errno.h>
#include <event2/http.h>
#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <strings.h>

#include "core/file.h"
#include "core/text.h"

enum { DEFAULT_PORT = 6379, SENTINEL_PORT = 26379, MAX_DATABASE = 65535 };

static int refuse_url(struct error *err, const char *fault)
{
    return error_set(err, EINVAL, "redis.url %s", fault);
}

static const char *decoded(struct arena *arena, const char *text)
{
    AUTO_FREE char *plain = evhttp_uridecode(text, 0, NULL);
    return arena_string(arena, plain ? plain : "");
}

/* As in redis-cli, a single word before the "@" is the password. */
static void read_credentials(struct redis_target *target, const char *userinfo)
{
    char *user = arena_string(&target->arena, userinfo);
    char *colon = strchr(user, ':');
    if (colon)
        *colon = '\0';
    if (colon && user[0])
        target->user = decoded(&target->arena, user);
    const char *password = colon ? colon + 1 : user;
    if (password[0])
        target->password = decoded(&target->arena, password);
}

static int read_database(struct redis_target *target, const char *digits, struct error *err)
{
    if (!text_to_number(span_of(digits), MAX_DATABASE, &target->database))
        return refuse_url(err, "must give the database as a number");
    return 0;
}

static int read_socket(struct redis_target *target, const char *host, const char *path,
                       struct error *err)
{
    if (host[0] || path[0] != '/' || path[strlen(path) - 1] == '/')
        return refuse_url(err, "must give a socket's absolute path, as in unix:///run/redis.sock");
    target->path = decoded(&target->arena, path);
    int folder_len = (int)(strrchr(target->path, '/') - target->path) + 1;
    target->folder_fd = open(arena_format(&target->arena, "%.*s", folder_len, target->path),
                             O_PATH | O_DIRECTORY | O_CLOEXEC);
    return 0;
}

static int read_host(struct redis_target *target, const char *host, int port, const char *path,
                     struct error *err)
{
    if (!host[0])
        return refuse_url(err, "has no host");
    if (port == 0)
        return refuse_url(err, "must have a port from 1 to 65535");
    target->host = host[0] == '['
                       ? arena_format(&target->arena, "%.*s", (int)strlen(host) - 2, host + 1)
                       : arena_string(&target->arena, host);
    target->port = port < 0 ? DEFAULT_PORT : (uint16_t)port;
    return path[0] && path[1] ? read_database(target, path + 1, err) : 0;
}

static int load_tls(struct redis_target *target, const struct config *config, struct error *err)
{
    const char *authorities = config_text(config, "redis.ca_file");
    const char *certificate = config_text(config, "redis.cert_file");
    const char *key = config_text(config, "redis.key_file");
    const char *name = config_text(config, "redis.tls_name");
    target->tls_name = name[0] ? arena_string(&target->arena, name) : NULL;
    SSL_CTX *tls = target->tls = SSL_CTX_new(TLS_client_method());
    if (!tls || !SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION))
        return error_set(err, EIO, "cannot set up TLS");
    SSL_CTX_set_verify(tls, SSL_VERIFY_PEER, NULL);
    if (!(authorities[0] ? SSL_CTX_load_verify_file(tls, authorities)
                         : SSL_CTX_set_default_verify_paths(tls)))
        return error_set(err, EINVAL, "redis.ca_file: cannot read PEM certificates from %s",
                         authorities);
    if (!certificate[0])
        return key[0] ? error_set(err, EINVAL, "redis.key_file needs redis.cert_file") : 0;
    if (!SSL_CTX_use_certificate_chain_file(tls, certificate))
        return error_set(err, EINVAL, "redis.cert_file: cannot read a PEM certificate from %s",
                         certificate);
    key = key[0] ? key : certificate;
    if (!SSL_CTX_use_PrivateKey_file(tls, key, SSL_FILETYPE_PEM))
        return error_set(err, EINVAL, "redis.key_file: cannot read the certificate's key from %s",
                         key);
    return 0;
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

/* The path is /NAME or /NAME/DB. */
static int read_primary(struct redis_target *target, const char *path, struct error *err)
{
    char *rest = arena_string(&target->arena, path + (path[0] == '/'));
    target->primary_name = decoded(&target->arena, strsep(&rest, "/"));
    if (!target->primary_name[0])
        return refuse_url(err, "must name the primary, as in redis+sentinel://HOST,HOST/NAME");
    return rest && rest[0] ? read_database(target, rest, err) : 0;
}

static int read_sentinel(struct redis_target *target, const char *address,
                         const struct config *config, struct error *err)
{
    if (target->sentinel_count == REDIS_MAX_SENTINELS)
        return error_set(err, EINVAL, "redis.url may name at most %d Sentinels",
                         REDIS_MAX_SENTINELS);
    struct arena *arena = &target->arena;
    struct evhttp_uri *url = evhttp_uri_parse(arena_format(arena, "redis://%s", address));
    if (!url)
        return refuse_url(err, "must give each Sentinel as HOST or HOST:PORT");
    int port = evhttp_uri_get_port(url);
    int result = read_host(target, or_empty(evhttp_uri_get_host(url)),
                           port < 0 ? SENTINEL_PORT : port, "", err);
    evhttp_uri_free(url);
    target->sentinels[target->sentinel_count++] = (struct redis_target){
        .folder_fd = -1,
        .host = target->host,
        .port = target->port,
        .user = arena_string(arena, config_text(config, "redis.sentinel_user")),
        .password = arena_string(arena, config_text(config, "redis.sentinel_password")),
        .tls = target->tls,
        .tls_name = target->tls_name,
    };
    return result;
}

/* No URL may have a list of hosts. Returns the list, and leaves one host in its place in *text.
 * NULL if the URL is not one for Sentinels. */
static char *cut_sentinels(struct arena *arena, const char **text)
{
    const char *mark = "+sentinel://";
    const char *scheme_end = *text + strcspn(*text, "+:");
    if (strncasecmp(scheme_end, mark, strlen(mark)) != 0)
        return NULL;
    const char *authority = scheme_end + strlen(mark);
    const char *end = authority + strcspn(authority, "/?#");
    const char *at = memrchr(authority, '@', (size_t)(end - authority));
    const char *list = at ? at + 1 : authority;
    *text = arena_format(arena, "%.*s://%.*ssentinels%s", (int)(scheme_end - *text), *text,
                         (int)(list - authority), authority, end);
    return arena_format(arena, "%.*s", (int)(end - list), list);
}

static int read_url(struct redis_target *target, const struct evhttp_uri *url,
                    const struct config *config, struct error *err)
{
    const char *scheme = or_empty(evhttp_uri_get_scheme(url));
    const char *host = or_empty(evhttp_uri_get_host(url));
    const char *path = or_empty(evhttp_uri_get_path(url));
    const char *query = or_empty(evhttp_uri_get_query(url));
    bool secure = strcasecmp(scheme, "rediss") == 0;
    bool local = strcasecmp(scheme, "unix") == 0;
    if (!secure && (!local || target->sentinels) && strcasecmp(scheme, "redis") != 0)
        return refuse_url(err, "must start with redis://, rediss:// or unix://, or with "
                               "redis+sentinel:// or rediss+sentinel://");
    if (evhttp_uri_get_fragment(url) || (query[0] && !text_starts_with(query, "db=")))
        return refuse_url(err, "takes no option but ?db=N; write a literal ? or # as %3F or %23");
    read_credentials(target, or_empty(evhttp_uri_get_userinfo(url)));

    int result = target->sentinels ? read_primary(target, path, err)
                 : local           ? read_socket(target, host, path, err)
                                   : read_host(target, host, evhttp_uri_get_port(url), path, err);
    if (result == 0 && query[0])
        result = read_database(target, query + strlen("db="), err);
    if (result == 0 && secure)
        result = load_tls(target, config, err);
    ERR_clear_error();
    return result;
}

int redis_target_load(struct redis_target *target, const struct config *config, struct error *err)
{
    *target = (struct redis_target){.folder_fd = -1};
    target->user = arena_string(&target->arena, config_text(config, "redis.user"));
    target->password = arena_string(&target->arena, config_text(config, "redis.password"));
    const char *text = config_text(config, "redis.url");
    char *sentinels = cut_sentinels(&target->arena, &text);
    if (sentinels)
        target->sentinels = arena_new(&target->arena, REDIS_MAX_SENTINELS, sizeof(*target));
    struct evhttp_uri *url = evhttp_uri_parse_with_flags(text, EVHTTP_URI_NONCONFORMANT);
    if (!url)
        return refuse_url(err, "is not a URL such as redis://HOST:PORT; a password with special "
                               "characters goes in redis.password");
    int result = read_url(target, url, config, err);
    evhttp_uri_free(url);
    while (sentinels && result == 0)
        result = read_sentinel(target, strsep(&sentinels, ","), config, err);
    return result;
}

SSL *redis_target_session(const struct redis_target *target)
{
    SSL *session = SSL_new(target->tls);
    if (!session)
        return NULL;
    const char *name = target->tls_name ? target->tls_name : target->host;
    SSL_set_hostflags(session, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), name))
        return session;
    ERR_clear_error();
    if (SSL_set1_host(session, name) && SSL_set_tlsext_host_name(session, (char *)name))
        return session;
    SSL_free(session);
    return NULL;
}

void redis_target_free(struct redis_target *target)
{
    SSL_CTX_free(target->tls);
    file_close(&target->folder_fd);
    arena_free(&target->arena);
    *target = (struct redis_target){.folder_fd = -1};
}
