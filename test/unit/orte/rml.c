/* SPDX-License-Identifier: BSD-3-Clause */
/* The RML: matching within one process, and links to a forked server over each transport. */
#include "orte/mca/rml/rml.h"

#include "opal/event/loop.h"
#include "opal/mca/base/param.h"
#include "opal/util/strv.h"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static _Atomic bool never;

#define OK(call) assert_int_equal((call), OPAL_OK)

enum { NOTE = ORTE_TAG_FIRST_FREE, OTHER, ECHO, BOUNCE, IGNORE, REFUSE, LIMIT = 30 };

static const struct opal_name client = {{7, 1}, 0}, server = {{7, 0}, 0}, banned = {{7, 1}, 13};
static const uint8_t key[ORTE_RML_KEY_SIZE] = {1, 2, 3};

static struct {
    uint32_t numbers[2000];
    unsigned count, wanted;
    _Atomic bool done;
    int status;
} seen;

static pid_t server_pid;
static char uri[1024];

static struct opal_dss *number(uint32_t value)
{
    struct opal_dss *buffer = opal_dss_create();
    opal_dss_u32(buffer, &value);
    return buffer;
}

static void note(const struct orte_rml_sender *from, struct opal_dss *buffer, void *arg)
{
    opal_dss_u32(buffer, &seen.numbers[seen.count++]);
    seen.done = seen.count == seen.wanted;
}

static void await_notes(unsigned count)
{
    seen.wanted = count;
    seen.done = seen.count == count;
    OK(opal_loop_wait(&seen.done, LIMIT));
}

/* A ping to oneself comes after all earlier messages to oneself. */
static void settle(void)
{
    OK(orte_rml_ping(client, LIMIT));
}

static void note_status(int status, void *arg)
{
    seen.status = status;
    seen.done = true;
}

static int open_client(void **state)
{
    memset(&seen, 0, sizeof seen);
    return orte_rml_open(client);
}

static int close_client(void **state)
{
    orte_rml_close();
    if (server_pid) {
        kill(server_pid, SIGKILL);
        waitpid(server_pid, NULL, 0);
    }
    server_pid = 0;
    return 0;
}

static void early_messages_wait_and_keep_their_order(void **state)
{
    OK(orte_rml_send(client, NOTE, number(1)));
    OK(orte_rml_send(client, OTHER, number(9)));
    OK(orte_rml_send(client, NOTE, number(2)));
    settle();
    OK(orte_rml_send(client, NOTE, number(3)));
    OK(orte_rml_recv_buffer_nb(OPAL_NAME_WILDCARD, NOTE, true, note, NULL));
    assert_int_equal(seen.count, 0);
    await_notes(3);
    assert_memory_equal(seen.numbers, ((uint32_t[]){1, 2, 3}), 3 * sizeof(uint32_t));
}

static void a_receive_takes_one_message_from_its_peer_only(void **state)
{
    OK(orte_rml_recv_buffer_nb(server, NOTE, true, note, NULL));
    OK(orte_rml_recv_buffer_nb((struct opal_name){client.job, OPAL_ID_WILDCARD}, NOTE, false, note,
                               NULL));
    OK(orte_rml_send(client, NOTE, number(1)));
    OK(orte_rml_send(client, NOTE, number(2)));
    settle();
    assert_int_equal(seen.count, 1);
}

static void cancelled_receives_and_purged_messages_are_gone(void **state)
{
    OK(orte_rml_recv_buffer_nb(client, NOTE, true, note, NULL));
    orte_rml_recv_cancel(client, NOTE);
    OK(orte_rml_send(client, NOTE, number(1)));
    settle();
    orte_rml_purge(client);
    OK(orte_rml_recv_buffer_nb(client, NOTE, true, note, NULL));
    settle();
    assert_int_equal(seen.count, 0);
}

static void check_joined(const struct orte_rml_sender *from, struct iovec bytes, void *arg)
{
    assert_int_equal(bytes.iov_len, 5);
    assert_memory_equal(bytes.iov_base, "abcde", 5);
    seen.count++;
}

static void iovecs_arrive_joined(void **state)
{
    struct iovec parts[] = {{"ab", 2}, {"", 0}, {"cde", 3}};
    OK(orte_rml_recv_nb(client, NOTE, false, check_joined, NULL));
    OK(orte_rml_send_nb(NULL, client, NOTE, parts, 3, note_status, NULL));
    assert_false(seen.done);
    settle();
    assert_true(seen.done && seen.count == 1);
}

static void bad_contacts_and_unknown_peers_are_errors(void **state)
{
    const char *texts[] = {"", "junk", "7-0.0", "junk;unix://x", "0000000000000007-0.0;x"};
    for (size_t i = 0; i < OPAL_COUNT_OF(texts); i++)
        assert_int_equal(orte_rml_set_contact_info(texts[i], &(struct opal_name){0}),
                         OPAL_ERR_BAD_INPUT);
    assert_int_equal(orte_rml_send(server, NOTE, number(1)), OPAL_ERR_UNREACHABLE);
}

static void conduits_are_chosen_by_attributes(void **state)
{
    const struct {
        struct orte_rml_attributes attributes;
        const char *names;
    } rows[] = {{{0}, "unix,tcp"},
                {{.remote = true}, "tcp"},
                {{.exclude = "un,tcp"}, "unix"},
                {{.include = "unix", .remote = true}, ""}};
    for (size_t i = 0; i < OPAL_COUNT_OF(rows); i++) {
        char **names;
        struct orte_rml_conduit *conduit = NULL;
        OK(orte_rml_query_transports(&rows[i].attributes, &names));
        char *joined = opal_strv_join(names, ",");
        assert_string_equal(joined, rows[i].names);
        assert_int_equal(orte_rml_open_conduit(&rows[i].attributes, &conduit),
                         *joined ? OPAL_OK : OPAL_ERR_NOT_FOUND);
        orte_rml_close_conduit(conduit);
        opal_strv_free(names);
        free(joined);
    }
}

/* The server */

static struct opal_dss *copy_of(const struct opal_dss *buffer)
{
    struct opal_dss *copy = opal_dss_create();
    opal_dss_copy_payload(copy, buffer);
    return copy;
}

static void echo(const struct orte_rml_sender *from, struct opal_dss *buffer, void *arg)
{
    orte_rml_reply(from, OPAL_OK, copy_of(buffer));
}

static void bounce(const struct orte_rml_sender *from, struct opal_dss *buffer, void *arg)
{
    orte_rml_send(from->name, NOTE, copy_of(buffer));
}

static void ignore(const struct orte_rml_sender *from, struct opal_dss *buffer, void *arg)
{
}

static void refuse(const struct orte_rml_sender *from, struct opal_dss *buffer, void *arg)
{
    orte_rml_reply(from, opal_fail(OPAL_ERR_DENIED, "not today"), NULL);
}

static int admit(struct opal_name peer, pid_t pid)
{
    return opal_name_equal(peer, banned) ? opal_fail(OPAL_ERR_DENIED, "banned") : OPAL_OK;
}

_Noreturn static void serve(const char *transport, int answer)
{
    static const struct orte_rml_handler handlers[] = {
        {ECHO, echo}, {BOUNCE, bounce}, {IGNORE, ignore}, {REFUSE, refuse}, {0}};
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (orte_rml_open(server) || orte_rml_listen(transport, admit) ||
        orte_rml_serve(handlers, NULL))
        _exit(1);
    dprintf(answer, "%s", orte_rml_get_contact_info(NULL));
    _exit(opal_loop_wait(&never, -1));
}

static int start_server(void **state)
{
    int ends[2];
    struct opal_name name;
    orte_rml_set_key(key);
    if (pipe(ends) || (server_pid = fork()) < 0)
        return -1;
    if (server_pid == 0)
        serve(*state, ends[1]);
    close(ends[1]);
    memset(uri, 0, sizeof uri);
    ssize_t size = read(ends[0], uri, sizeof uri - 1);
    close(ends[0]);
    return size <= 0 || open_client(state) || orte_rml_set_contact_info(uri, &name);
}

static void messages_keep_their_order(void **state)
{
    struct orte_rml_conduit *conduit;
    OK(orte_rml_open_conduit(&(struct orte_rml_attributes){.include = *state, .direct = true},
                             &conduit));
    assert_string_equal(orte_rml_get_routed(conduit), "direct");
    OK(orte_rml_recv_buffer_nb(server, NOTE, true, note, NULL));
    for (uint32_t i = 0; i < OPAL_COUNT_OF(seen.numbers); i++)
        OK(orte_rml_send_buffer_nb(i % 2 ? NULL : conduit, server, BOUNCE, number(i), NULL, NULL));
    await_notes(OPAL_COUNT_OF(seen.numbers));
    for (uint32_t i = 0; i < OPAL_COUNT_OF(seen.numbers); i++)
        assert_int_equal(seen.numbers[i], i);
    orte_rml_close_conduit(conduit);
}

static void a_large_request_comes_back_whole(void **state)
{
    size_t size = 3000001, echoed_size = 0;
    unsigned char *bytes = malloc(size);
    const void *echoed = NULL;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)(i * 31 >> 3);
    struct opal_dss *request = opal_dss_create(), *reply;
    opal_dss_bytes(request, (void **)&bytes, &size);
    OK(orte_rml_send_buffer_nb(NULL, server, IGNORE, copy_of(request), note_status, NULL));
    OK(orte_rml_call(server, ECHO, request, LIMIT, &reply));
    assert_true(seen.done && seen.status == OPAL_OK);
    opal_dss_view(reply, &echoed, &echoed_size);
    assert_int_equal(echoed_size, size);
    assert_memory_equal(echoed, bytes, size);
    opal_dss_destroy(reply);
    free(bytes);
}

static void requests_fail_with_their_causes(void **state)
{
    assert_int_equal(orte_rml_call(server, REFUSE, number(0), LIMIT, NULL), OPAL_ERR_DENIED);
    assert_string_equal(opal_error_text(), "not today");
    assert_int_equal(orte_rml_call(server, OTHER, number(0), LIMIT, NULL), OPAL_ERR_UNSUPPORTED);
    assert_int_equal(orte_rml_call(server, IGNORE, number(0), 0.01, NULL), OPAL_ERR_TIMEOUT);
    assert_int_equal(orte_rml_ping(banned, LIMIT), OPAL_ERR_UNREACHABLE);
    OK(orte_rml_ping(server, LIMIT));
}

static void count_loss(struct opal_name peer, void *arg)
{
    assert_true(opal_name_equal(peer, server));
    seen.count++;
}

static void a_dead_peer_fails_requests_and_sends(void **state)
{
    struct orte_rml_watcher watcher = {count_loss};
    struct orte_rml_call call;
    orte_rml_watch(&watcher);
    OK(orte_rml_call_start(&call, server, IGNORE, number(0), -1));
    OK(orte_rml_ping(server, LIMIT));
    kill(server_pid, SIGKILL);
    waitpid(server_pid, NULL, 0);
    server_pid = 0;
    assert_int_equal(orte_rml_call_end(&call, NULL), OPAL_ERR_UNREACHABLE);
    assert_int_equal(seen.count, 1);

    OK(orte_rml_send_buffer_nb(NULL, server, IGNORE, number(0), note_status, NULL));
    OK(opal_loop_wait(&seen.done, LIMIT));
    assert_int_equal(seen.status, OPAL_ERR_UNREACHABLE);
    assert_int_equal(seen.count, 2);
}

static void a_refused_process_is_told_why(void **state)
{
    orte_rml_close();
    OK(orte_rml_open(banned));
    OK(orte_rml_set_contact_info(uri, &(struct opal_name){0}));
    assert_int_equal(orte_rml_ping(server, LIMIT), OPAL_ERR_UNREACHABLE);
    assert_string_equal(opal_error_text(), "banned");
}

static void an_address_of_another_process_is_not_taken_for_the_peer(void **state)
{
    char other[sizeof uri + 64];
    snprintf(other, sizeof other, "%s%s", opal_name_to_string(banned).text, strchr(uri, ';'));
    OK(orte_rml_set_contact_info(other, &(struct opal_name){0}));
    assert_int_equal(orte_rml_ping(banned, LIMIT), OPAL_ERR_UNREACHABLE);
}

static void a_wrong_key_makes_no_link(void **state)
{
    orte_rml_set_key((uint8_t[ORTE_RML_KEY_SIZE]){9});
    assert_int_equal(orte_rml_ping(server, LIMIT), OPAL_ERR_UNREACHABLE);
    assert_non_null(strstr(opal_error_text(), "127.0.0.1:"));
    orte_rml_set_key(key);
    OK(orte_rml_ping(server, LIMIT));
}

#define ALONE(test) cmocka_unit_test_setup_teardown(test, open_client, close_client)
#define OVER(transport, test)                                                 \
    {                                                                         \
#test " over " transport, test, start_server, close_client, transport \
    }
#define LINKED(test) OVER("unix", test), OVER("tcp", test)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ALONE(early_messages_wait_and_keep_their_order),
        ALONE(a_receive_takes_one_message_from_its_peer_only),
        ALONE(cancelled_receives_and_purged_messages_are_gone),
        ALONE(iovecs_arrive_joined),
        ALONE(bad_contacts_and_unknown_peers_are_errors),
        ALONE(conduits_are_chosen_by_attributes),
        LINKED(messages_keep_their_order),
        LINKED(a_large_request_comes_back_whole),
        LINKED(requests_fail_with_their_causes),
        LINKED(a_dead_peer_fails_requests_and_sends),
        LINKED(a_refused_process_is_told_why),
        LINKED(an_address_of_another_process_is_not_taken_for_the_peer),
        OVER("tcp", a_wrong_key_makes_no_link),
    };
    signal(SIGPIPE, SIG_IGN);
    return opal_param_set("btl_tcp_if_include", "127.0.0.1", OPAL_SOURCE_COMMAND_LINE) ||
           cmocka_run_group_tests(tests, NULL, NULL);
}
