/* SPDX-License-Identifier: BSD-3-Clause */
/* The bytes that arrive on a link of the RML, here in memory. The first tells how many at a time.
 */
#include "opal/config.h"
#include "opal/event/loop.h"
#include "orte/mca/rml/base/base.h"
#include "test/fuzz/fuzz.h"

#include <event2/buffer.h>

static _Atomic bool never;

#define GREETING "Starling MPI " PACKAGE_VERSION

static const struct orte_rml_component in_memory = {.remote = true};

/* An input that starts with an odd byte gets this for free, so that it outlasts the version. */
static void greet(struct bufferevent *stream)
{
    struct orte_rml_header header = {.origin.vpid = htobe32(1), .size = htobe32(strlen(GREETING))};
    bufferevent_write(stream, &header, sizeof header);
    bufferevent_write(stream, GREETING, strlen(GREETING));
}

static void settle(void)
{
    REQUIRE(opal_loop_wait(&never, 0) == OPAL_ERR_TIMEOUT);
}

static void fuzz(char *input, size_t size)
{
    struct bufferevent *ends[2];
    REQUIRE(opal_loop_base() || !opal_loop_open());
    REQUIRE(!orte_rml_open((struct opal_name){0}) &&
            !bufferevent_pair_new(opal_loop_base(), 0, ends));
    orte_rml_accepted(&in_memory, ends[0], 0);
    if (*input & 1)
        greet(ends[1]);
    for (size_t done = 1, step = (uint8_t)*input + 1U; done < size; done += step) {
        bufferevent_write(ends[1], input + done, OPAL_MIN(step, size - done));
        settle();
    }
    bufferevent_free(ends[1]);
    orte_rml_close();
    settle();
}
