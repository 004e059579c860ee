/* SPDX-License-Identifier: BSD-3-Clause */
/* The verdict on sweeps, and the picture of a hang. */
#include "orte/hang/picture.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { SIZE = 12 };

static struct orte_proc_info procs[SIZE];

/* Each rank waits for the next, and has had one packet from the one before. */
static int make_ring(void **state)
{
    for (uint32_t i = 0; i < SIZE; i++)
        procs[i] = (struct orte_proc_info){.rank = i,
                                           .state = ORTE_PROC_IN_MPI,
                                           .run_state = 'S',
                                           .host = "h",
                                           .pid = 100,
                                           .wait = {.text = "MPI_Recv",
                                                    .awaited = (i + 1) % SIZE,
                                                    .delays = 1,
                                                    .fatal = true,
                                                    .changes = 1,
                                                    .sent = 1,
                                                    .arrived = 1}};
    return 0;
}

static struct orte_tally sweep(void)
{
    return orte_tally_of(procs, SIZE, SIZE);
}

static bool proves_deadlock(struct orte_tally first, struct orte_tally second)
{
    return orte_tallies_agree(&first, &second);
}

static void end_rank(uint32_t rank)
{
    procs[rank].state = ORTE_PROC_EXITED;
    procs[rank].wait = (struct orte_wait){0};
}

static void one_sweep_proves_nothing_and_two_do(void **state)
{
    assert_false(proves_deadlock((struct orte_tally){0}, sweep()));
    assert_true(proves_deadlock(sweep(), sweep()));
}

static void any_one_rank_that_is_not_blocked_clears_the_job(void **state)
{
    for (uint32_t i = 0; i < SIZE; i++) {
        procs[i].wait.delays = 0;
        assert_false(sweep().stuck);
        procs[i].wait.delays = 1;
        for (const char *halted = "Tt"; *halted; halted++) {
            procs[i].run_state = (uint8_t)*halted;
            assert_false(sweep().stuck);
        }
        procs[i].run_state = 'S';
    }
    procs[3] = (struct orte_proc_info){.state = ORTE_PROC_FINALIZED};
    assert_false(sweep().stuck);
}

static void missing_answers_prove_nothing(void **state)
{
    assert_false(orte_tally_of(procs, SIZE - 1, SIZE).stuck);
    assert_false(orte_tally_of(NULL, 0, SIZE).stuck);
}

static void a_packet_on_its_way_clears_the_job(void **state)
{
    procs[0].wait.sent++;
    for (uint32_t i = 0; i < SIZE; i++)
        procs[i].wait.delays = ORTE_MOST_DELAYS;
    assert_false(sweep().stuck);
}

static void anything_done_between_sweeps_counts(void **state)
{
    struct orte_tally before = sweep();
    procs[0].wait.sent++;
    procs[1].wait.arrived++;
    assert_false(proves_deadlock(before, sweep()));
    before = sweep();
    procs[5].wait.changes++;
    assert_false(proves_deadlock(before, sweep()));
    assert_true(proves_deadlock(sweep(), sweep()));
}

static void a_rank_that_has_ended_calls_for_patience(void **state)
{
    end_rank(0);
    assert_false(sweep().stuck);
    procs[1].wait.sent++;
    for (uint32_t i = 1; i < SIZE; i++)
        procs[i].wait.delays = ORTE_MOST_DELAYS;
    assert_true(proves_deadlock(sweep(), sweep()));
    for (uint32_t i = 1; i < SIZE; i++)
        end_rank(i);
    assert_false(sweep().stuck);
}

static void a_fence_that_all_have_reached_will_end(void **state)
{
    for (uint32_t i = 1; i < SIZE; i++)
        procs[i].wait.fence = true;
    assert_true(sweep().stuck);
    procs[0].wait.fence = true;
    assert_false(sweep().stuck);
}

static void one_rank_can_ask_for_a_report_only(void **state)
{
    assert_true(sweep().fatal);
    procs[7].wait.fatal = false;
    assert_true(sweep().stuck && !sweep().fatal);
}

static void assert_picture(bool deadlocked, const char *expected)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    orte_picture_print(out, procs, SIZE, deadlocked);
    fclose(out);
    assert_string_equal(text, expected);
    free(text);
}

static void a_long_cycle_is_cut_short(void **state)
{
    assert_picture(true, "\n  ranks 0-11: MPI_Recv\n  cycle: rank 0 waits for rank 1, which waits "
                         "for rank 2, which waits for rank 3, which waits for rank 4, which waits "
                         "for rank 5, which waits for rank 6, which waits for rank 7, which waits "
                         "for rank 8, which waits for 3 more in turn, and the last for rank 0");
}

static void each_cycle_is_shown_without_the_ranks_that_lead_to_it(void **state)
{
    procs[3].wait.awaited = 2;
    procs[11].wait.awaited = 11;
    assert_picture(true, "\n  ranks 0-11: MPI_Recv"
                         "\n  cycle: rank 2 waits for rank 3, which waits for rank 2"
                         "\n  cycle: rank 11 waits for itself");
}

static void a_job_that_may_go_on_has_no_cycle_through_a_choice(void **state)
{
    procs[4].wait.any = true;
    assert_picture(false, "\n  ranks 0-11: MPI_Recv");
    procs[4].wait = (struct orte_wait){0};
    procs[4].run_state = 'R';
    assert_picture(false, "\n  ranks 0-3,5-11: MPI_Recv"
                          "\n  rank 4 on h (pid 100): running, not in MPI");
}

#define TEST(function) cmocka_unit_test_setup(function, make_ring)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(one_sweep_proves_nothing_and_two_do),
        TEST(any_one_rank_that_is_not_blocked_clears_the_job),
        TEST(missing_answers_prove_nothing),
        TEST(a_packet_on_its_way_clears_the_job),
        TEST(anything_done_between_sweeps_counts),
        TEST(a_rank_that_has_ended_calls_for_patience),
        TEST(a_fence_that_all_have_reached_will_end),
        TEST(one_rank_can_ask_for_a_report_only),
        TEST(a_long_cycle_is_cut_short),
        TEST(each_cycle_is_shown_without_the_ranks_that_lead_to_it),
        TEST(a_job_that_may_go_on_has_no_cycle_through_a_choice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
