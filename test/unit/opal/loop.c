/* SPDX-License-Identifier: BSD-3-Clause */
#include "opal/event/loop.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static _Atomic bool never, already = true;

enum { THREADS = 4, CALLS = 300 };

static char trail[8];
static long counter;

static void leave_mark(void *mark)
{
    trail[strlen(trail)] = *(char *)mark;
}

static void set_flag(void *flag)
{
    *(_Atomic bool *)flag = true;
}

static void on_timer(evutil_socket_t fd, short what, void *flag)
{
    set_flag(flag);
}

static int refuse(void *arg)
{
    return opal_fail(OPAL_ERR_DENIED, "after %s", trail);
}

static int count(void *arg)
{
    counter++;
    return OPAL_OK;
}

static int count_within_a_call(void *arg)
{
    return opal_loop_call(count, NULL);
}

static void posts_run_in_order_and_before_a_later_call(void **state)
{
    assert_int_equal(opal_loop_open(), OPAL_OK);
    assert_int_equal(opal_loop_post(leave_mark, "a"), OPAL_OK);
    assert_int_equal(opal_loop_post(leave_mark, "b"), OPAL_OK);
    assert_string_equal(trail, "");
    assert_int_equal(opal_loop_call(refuse, NULL), OPAL_ERR_DENIED);
    assert_string_equal(opal_error_text(), "after ab");
    opal_loop_close();
}

static void waiting_ends_at_its_limit(void **state)
{
    assert_int_equal(opal_loop_open(), OPAL_OK);
    for (int threaded = 0; threaded < 2; threaded++) {
        assert_int_equal(opal_loop_wait(&never, 0), OPAL_ERR_TIMEOUT);
        assert_int_equal(opal_loop_wait(&never, 0.01), OPAL_ERR_TIMEOUT);
        assert_int_equal(opal_loop_wait(&already, 0), OPAL_OK);
        assert_int_equal(opal_loop_start_thread(), OPAL_OK);
    }
    opal_loop_close();
}

static void post_forever(void *arg)
{
    assert_int_equal(opal_loop_post(post_forever, NULL), OPAL_OK);
}

static void endless_posting_starves_nothing(void **state)
{
    _Atomic bool fired = false;
    struct timeval soon = opal_timeval(0.005);
    assert_int_equal(opal_loop_open(), OPAL_OK);
    post_forever(NULL);
    event_base_once(opal_loop_base(), -1, EV_TIMEOUT, on_timer, &fired, &soon);
    assert_int_equal(opal_loop_wait(&fired, -1), OPAL_OK);
    opal_loop_close();
}

static void *call_and_wait(void *arg)
{
    int status = OPAL_OK;
    for (int i = 0; i < CALLS && !status; i++) {
        _Atomic bool done = false;
        status = opal_loop_call(count_within_a_call, NULL) || opal_loop_post(set_flag, &done) ||
                 opal_loop_wait(&done, -1);
        if (arg && i == CALLS / 2)
            status = status || opal_loop_start_thread();
    }
    return status ? "failed" : NULL;
}

static void threads_share_the_loop_while_its_own_thread_starts(void **state)
{
    pthread_t threads[THREADS];
    assert_int_equal(opal_loop_open(), OPAL_OK);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, call_and_wait, i ? NULL : "starter");
    for (int i = 0; i < THREADS; i++) {
        void *failure;
        pthread_join(threads[i], &failure);
        assert_null(failure);
    }
    assert_int_equal(counter, THREADS * CALLS);
    opal_loop_close();
}

static int tell_if_signals_are_blocked(void *arg)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    return opal_fail(OPAL_ERR_EXISTS, "%s", sigismember(&blocked, SIGTERM) ? "blocked" : "open");
}

static void the_thread_blocks_signals_and_lasts_until_the_last_close(void **state)
{
    assert_true(!opal_loop_open() && !opal_loop_open() && !opal_loop_start_thread());
    opal_loop_close();
    assert_int_equal(opal_loop_call(tell_if_signals_are_blocked, NULL), OPAL_ERR_EXISTS);
    assert_string_equal(opal_error_text(), "blocked");
    opal_loop_close();
    assert_null(opal_loop_base());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(posts_run_in_order_and_before_a_later_call),
        cmocka_unit_test(waiting_ends_at_its_limit),
        cmocka_unit_test(endless_posting_starves_nothing),
        cmocka_unit_test(threads_share_the_loop_while_its_own_thread_starts),
        cmocka_unit_test(the_thread_blocks_signals_and_lasts_until_the_last_close),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
