/* SPDX-License-Identifier: BSD-3-Clause */
/* What a message is about. A "request" is answered with orte_rml_reply(). */
#pragma once

enum orte_rml_tag {
    /* The RML's own. */
    ORTE_TAG_HELLO,
    ORTE_TAG_REPLY,
    ORTE_TAG_PING,

    /* Collectives and the modex. */
    ORTE_TAG_XCAST,
    ORTE_TAG_GATHER,
    ORTE_TAG_FENCE_FULL,
    ORTE_TAG_FENCE_OVER,
    ORTE_TAG_COMMIT,
    ORTE_TAG_FETCH,
    ORTE_TAG_FENCE,

    /* Among daemons. */
    ORTE_TAG_DAEMON_JOIN,
    ORTE_TAG_DAEMON_READY,
    ORTE_TAG_DAEMON_FAILED,
    ORTE_TAG_DAEMON_GONE,
    ORTE_TAG_LAUNCH,
    ORTE_TAG_SIGNAL,
    ORTE_TAG_KILL,
    ORTE_TAG_WIND_DOWN,
    ORTE_TAG_SURVEY,
    ORTE_TAG_FORGET,
    ORTE_TAG_RELEASE,
    ORTE_TAG_JOB_STARTED,
    ORTE_TAG_JOB_EXITED,
    ORTE_TAG_SURVEYED,
    ORTE_TAG_JOB_NEWS,

    /* Requests from a rank to its daemon. */
    ORTE_TAG_JOIN,
    ORTE_TAG_MARK,
    ORTE_TAG_LOCATE,
    ORTE_TAG_ABORT,
    ORTE_TAG_DEBUGGER,

    /* Requests to the HNP. */
    ORTE_TAG_SPAWN,
    ORTE_TAG_PUBLISH,
    ORTE_TAG_LOOKUP,
    ORTE_TAG_UNPUBLISH,

    /* Each of these parts numbers its own tags, from its first. */
    ORTE_TAG_FIRST_IOF = 100,
    ORTE_TAG_FIRST_TOOL = 200,
    ORTE_TAG_FIRST_PMI = 300,
    ORTE_TAG_FIRST_HANG = 400,
    ORTE_TAG_FIRST_FREE = 1000, /* for components built outside the tree */
};
