/* SPDX-License-Identifier: BSD-3-Clause */
/* The table of a job's life cycle. */
#include "orte/runtime/state.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static enum orte_job_state after(const enum orte_job_event *events, size_t count)
{
    enum orte_job_state state = ORTE_JOB_QUEUED;
    for (size_t i = 0; i < count; i++)
        state = orte_job_next_state(state, events[i]);
    return state;
}

#define AFTER(...)                              \
    after((enum orte_job_event[]){__VA_ARGS__}, \
          sizeof((enum orte_job_event[]){__VA_ARGS__}) / sizeof(enum orte_job_event))

static void a_healthy_job_ends_after_its_offspring_and_its_output(void **state)
{
    assert_int_equal(
        AFTER(ORTE_EVENT_MAPPED, ORTE_EVENT_ALL_STARTED, ORTE_EVENT_ALL_EXITED, ORTE_EVENT_DRAINED),
        ORTE_JOB_WAITING);
    assert_int_equal(AFTER(ORTE_EVENT_MAPPED, ORTE_EVENT_ALL_STARTED, ORTE_EVENT_ALL_EXITED,
                           ORTE_EVENT_NO_OFFSPRING, ORTE_EVENT_DRAINED, ORTE_EVENT_DRAINED),
                     ORTE_JOB_DONE);
}

static void a_failed_job_is_reported_only_once_its_ranks_are_gone(void **state)
{
    assert_int_equal(AFTER(ORTE_EVENT_ENDED_EARLY, ORTE_EVENT_MAPPED), ORTE_JOB_REPORTING);
    assert_int_equal(AFTER(ORTE_EVENT_MAPPED, ORTE_EVENT_ENDED_EARLY), ORTE_JOB_KILLING);
    assert_int_equal(AFTER(ORTE_EVENT_MAPPED, ORTE_EVENT_ALL_STARTED, ORTE_EVENT_ENDED_EARLY),
                     ORTE_JOB_KILLING);
    for (enum orte_job_event event = 0; event < ORTE_EVENT_COUNT; event++)
        assert_int_equal(orte_job_next_state(ORTE_JOB_KILLING, event),
                         event == ORTE_EVENT_ALL_EXITED ? ORTE_JOB_WAITING : ORTE_JOB_KILLING);
}

/* Code compares states by their order. */
static void no_state_leads_back_and_only_the_last_leads_nowhere(void **state)
{
    for (enum orte_job_state from = 0; from < ORTE_JOB_STATE_COUNT; from++) {
        bool leads_on = false;
        for (enum orte_job_event event = 0; event < ORTE_EVENT_COUNT; event++) {
            assert_true(orte_job_next_state(from, event) >= from);
            leads_on |= orte_job_next_state(from, event) != from;
        }
        assert_int_equal(leads_on, from != ORTE_JOB_DONE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_healthy_job_ends_after_its_offspring_and_its_output),
        cmocka_unit_test(a_failed_job_is_reported_only_once_its_ranks_are_gone),
        cmocka_unit_test(no_state_leads_back_and_only_the_last_leads_nowhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
