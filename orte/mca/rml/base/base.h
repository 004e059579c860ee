/* SPDX-License-Identifier: BSD-3-Clause */
/* What the files of the RML's base share. */
#pragma once

#include "orte/mca/rml/component.h"

/* What comes before each message's bytes. */
struct orte_rml_header {
    struct opal_name origin, target;
    uint32_t tag, ticket, size;
};

struct orte_rml_conduit {
    const struct orte_rml_component *transport;
    bool direct;
};

struct orte_rml_settings {
    int max_retries;
    bool timing;
};

extern struct orte_rml_settings orte_rml_settings;

/* rml.c */

/* The neighbour to which a message for target goes. */
struct opal_name orte_rml_next_hop(const struct orte_rml_conduit *conduit, struct opal_name target);

/* Send a message on its way, whoever its origin is. */
int orte_rml_dispatch(const struct orte_rml_conduit *conduit, const struct orte_rml_header *header,
                      const void *bytes, orte_rml_sent_fn *sent, void *arg);

/* The same for a message from this process. Consumes buffer. */
int orte_rml_post(struct opal_name peer, uint32_t tag, uint32_t ticket, struct opal_dss *buffer);

/* From a link. It is of no more use once a message has failed to arrive. */
OPAL_MUST_CHECK int orte_rml_arrived(const struct orte_rml_header *header, const void *bytes);
void orte_rml_lost(struct opal_name peer);

/* contact.c */

OPAL_MUST_CHECK int orte_rml_find_contact(struct opal_name peer,
                                          const struct orte_rml_conduit *conduit,
                                          const struct orte_rml_component **transport,
                                          char **address);
bool orte_rml_has_contact(struct opal_name peer);
struct opal_name orte_rml_first_contact(void);
void orte_rml_forget_contact(struct opal_name peer);
OPAL_MUST_CHECK int orte_rml_admit(const struct orte_rml_component *transport,
                                   struct opal_name peer, pid_t pid);
void orte_rml_contacts_close(void);

/* link.c */

bool orte_rml_has_link(struct opal_name peer);
OPAL_MUST_CHECK int orte_rml_link_send(struct opal_name peer,
                                       const struct orte_rml_conduit *conduit,
                                       const struct orte_rml_header *header, const void *bytes,
                                       orte_rml_sent_fn *sent, void *arg);
void orte_rml_link_close(struct opal_name peer);
void orte_rml_links_close(void);

/* receive.c */

OPAL_MUST_CHECK int orte_rml_receives_open(void);
OPAL_MUST_CHECK int orte_rml_loop_back(const struct orte_rml_header *header, const void *bytes,
                                       orte_rml_sent_fn *sent, void *arg);
void orte_rml_drop_early(struct opal_name peer);
void orte_rml_receives_close(void);

/* request.c */

OPAL_MUST_CHECK int orte_rml_requests_open(void);
void orte_rml_fail_requests(struct opal_name peer);
void orte_rml_requests_close(void);

/* For rml_base_timing. */
struct orte_rml_statistics {
    uint64_t sent, sent_bytes, received, received_bytes, answers;
    double waited, longest_wait;
};

extern struct orte_rml_statistics orte_rml_statistics;
