/* SPDX-License-Identifier: BSD-3-Clause */
/* Uses the launcher's name service and has it spawn two children, which answer through it. */
#include "ompi/runtime/rte.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void must(int status)
{
    if (status)
        ompi_rte_abort(9, opal_error_text());
}

static char *answer;

static int look_up(const char *name)
{
    free(answer);
    answer = NULL;
    return ompi_rte_lookup_name(name, &answer);
}

static void be_parent(char *program)
{
    struct opal_jobid job;
    uint32_t size;
    must(ompi_rte_publish_name("a name", "a=port"));
    must(look_up("a name"));
    must(strcmp(answer, "a=port"));
    must(ompi_rte_unpublish_name("a name"));
    must(look_up("a name") != OPAL_ERR_NOT_FOUND);
    must(ompi_rte_spawn(&(struct ompi_rte_program){(char *[]){program, "child", NULL}, 2}, 1,
                        "the port", &job, &size));
    while (look_up("the port"))
        usleep(10000);
    must(strcmp(answer, opal_name_print((struct opal_name){job, size - 1}).text));
    must(ompi_rte_publish_name("heard", "yes"));
    while (!look_up("the port"))
        usleep(10000);
    printf("%u children\n", size);
}

static void be_child(void)
{
    must(ompi_rte_publish_name(ompi_rte.parent_port, opal_name_print(ompi_rte.name).text));
    while (look_up("heard"))
        usleep(10000);
    must(ompi_rte_unpublish_name(ompi_rte.parent_port));
}

int main(int argc, char **argv)
{
    must(ompi_rte_init());
    if (argc == 1)
        be_parent(argv[0]);
    else if (ompi_rte.name.vpid == 1)
        be_child();
    must(ompi_rte_fence());
    ompi_rte_finalize();
    return 0;
}
