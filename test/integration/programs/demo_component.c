/* SPDX-License-Identifier: BSD-3-Clause */
/* A component of the framework in demo_framework.c. Macros give it its name and its faults. */
#include "opal/mca/base/mca.h"

#ifndef NAME
#define NAME plain
#define PRIORITY 0
#endif
#ifndef ABI
#define ABI OPAL_MCA_ABI
#endif
#ifndef VERSION
#define VERSION 1
#endif
#ifndef TRIGGERS
#define TRIGGERS NULL
#endif

#define TEXT(word) #word
#define COMPONENT(name)                                           \
    const struct opal_component mca_demo_##name##_component = {   \
        ABI, VERSION, TEXT(name), PRIORITY, "A test's", TRIGGERS, \
    }
#define DEFINE(name) COMPONENT(name)

DEFINE(NAME);

#ifdef UNRESOLVED
void no_such_function(void);

void call_it(void)
{
    no_such_function();
}
#endif
