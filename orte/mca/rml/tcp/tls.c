/* SPDX-License-Identifier: BSD-3-Clause */
#include "orte/mca/rml/tcp/tls.h"

#include "opal/event/loop.h"
#include "opal/util/memory.h"

#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>
#include <unistd.h>

static SSL_CTX *context;

static unsigned copy_key(unsigned char *key, unsigned room)
{
    if (!orte_rml_key() || room < ORTE_RML_KEY_SIZE)
        return 0;
    memcpy(key, orte_rml_key(), ORTE_RML_KEY_SIZE);
    return ORTE_RML_KEY_SIZE;
}

static unsigned offer_key(SSL *ssl, const char *hint, char *identity, unsigned identity_room,
                          unsigned char *key, unsigned key_room)
{
    const struct opal_name *peer = SSL_get_app_data(ssl);
    snprintf(identity, identity_room, "%s", opal_name_to_string(*peer).text);
    return copy_key(key, key_room);
}

static unsigned find_key(SSL *ssl, const char *identity, unsigned char *key, unsigned room)
{
    return identity && !strcmp(identity, opal_name_to_string(orte_rml_self()).text)
               ? copy_key(key, room)
               : 0;
}

static void *reallocate(void *old, size_t size, const char *file, int line)
{
    return opal_reallocate(old, size);
}

static void *allocate(size_t size, const char *file, int line)
{
    return size ? opal_reallocate(NULL, size) : NULL;
}

/* There are no certificates: a server has none to show, and a client trusts none. */
static bool make_context(void)
{
    CRYPTO_set_mem_functions(allocate, reallocate, NULL); /* it may crash after a failure */
    OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT | OPENSSL_INIT_NO_LOAD_SSL_STRINGS |
                         OPENSSL_INIT_NO_ADD_ALL_CIPHERS | OPENSSL_INIT_NO_ADD_ALL_DIGESTS |
                         OPENSSL_INIT_NO_LOAD_CRYPTO_STRINGS,
                     NULL);
    context = SSL_CTX_new(TLS_method());
    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) ||
        !SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256")) {
        orte_tls_close();
        return false;
    }
    /* X25519 is a tenth of the work of P-384. A system without it keeps its own groups, and
     * meets the other nodes in one of the rest. */
    if (!SSL_CTX_set1_groups_list(context, "X25519:P-256:P-384"))
        ERR_clear_error();
    SSL_CTX_set_psk_client_callback(context, offer_key);
    SSL_CTX_set_psk_server_callback(context, find_key);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_clear_options(context, SSL_OP_ENABLE_MIDDLEBOX_COMPAT);
    return true;
}

static struct bufferevent *start(int fd, const struct opal_name *peer)
{
    SSL *ssl = context || make_context() ? SSL_new(context) : NULL;
    if (!ssl) {
        close(fd);
        opal_error_set("OpenSSL cannot provide TLS 1.3 (error %lx)", ERR_get_error());
        return NULL;
    }
    SSL_set_verify(ssl, peer ? SSL_VERIFY_PEER : SSL_VERIFY_NONE, NULL);
    SSL_set_app_data(ssl, (void *)peer);
    struct bufferevent *stream = bufferevent_openssl_socket_new(
        opal_loop_base(), fd, ssl, peer ? BUFFEREVENT_SSL_CONNECTING : BUFFEREVENT_SSL_ACCEPTING,
        BEV_OPT_CLOSE_ON_FREE);
    if (stream)
        bufferevent_openssl_set_allow_dirty_shutdown(stream, 1);
    else
        opal_error_set("out of memory");
    return stream;
}

struct bufferevent *orte_tls_connect(int fd, const struct opal_name *peer)
{
    return start(fd, peer);
}

struct bufferevent *orte_tls_accept(int fd)
{
    return start(fd, NULL);
}

bool orte_tls_succeeded(struct bufferevent *stream, short what)
{
    return what & BEV_EVENT_CONNECTED && SSL_session_reused(bufferevent_openssl_get_ssl(stream));
}

void orte_tls_close(void)
{
    SSL_CTX_free(context);
    context = NULL;
}
