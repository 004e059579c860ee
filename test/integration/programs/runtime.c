/* SPDX-License-Identifier: BSD-3-Clause */
/* Uses ompi_rte directly. The first argument names what to do, and all is well if it exits with 0.
 */
#include "ompi/runtime/rte.h"
#include "test/support/check.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#define OK(call) ((call) ? check_failed(__FILE__, __LINE__, opal_error_text()) : (void)0)

static char **arguments;

static void publish_number(const char *key, uint32_t number)
{
    OK(ompi_rte_publish(key, &number, sizeof number));
    OK(ompi_rte_commit());
}

static uint32_t number_of(struct opal_jobid job, uint32_t rank, const char *key)
{
    void *bytes = NULL;
    size_t size = 0;
    uint32_t number;
    OK(ompi_rte_lookup((struct opal_name){job, rank}, key, &bytes, &size));
    CHECK_EQ(size, sizeof number);
    memcpy(&number, bytes, size);
    free(bytes);
    return number;
}

/* The last rank is late, so the others have to wait for its values. */
static void exchange(void)
{
    struct opal_name self = ompi_rte.name;
    uint32_t base = (uint32_t)strtoul(arguments[2], NULL, 10), neighbours = 0;
    if (self.vpid == ompi_rte.job_size - 1)
        usleep(30000);
    publish_number("value", base + self.vpid);
    for (uint32_t rank = 0; rank < ompi_rte.job_size; rank++) {
        struct opal_name peer = {self.job, rank};
        CHECK_EQ(number_of(self.job, rank, "value"), base + rank);
        CHECK_EQ(ompi_rte_lookup(peer, "absent", &(void *){NULL}, &(size_t){0}),
                 OPAL_ERR_NOT_FOUND);
        neighbours += ompi_rte_is_local(peer);
    }
    CHECK_EQ(neighbours, ompi_rte.local_size);
    OK(ompi_rte_fence());
    publish_number("value", 2 * base + self.vpid);
    OK(ompi_rte_fence_start());
    for (bool done = false; !done;)
        OK(ompi_rte_fence_test(0.001, &done));
    for (uint32_t rank = 0; rank < ompi_rte.job_size; rank++)
        CHECK_EQ(number_of(self.job, rank, "value"), 2 * base + rank);
    OK(ompi_rte_fence());
}

static void repeat(void)
{
    uint32_t size = ompi_rte.job_size;
    for (int i = 0; i < 20; i++) {
        ompi_rte_finalize();
        OK(ompi_rte_init());
        CHECK_EQ(ompi_rte.job_size, size);
        OK(ompi_rte_fence());
    }
}

static void write_file(const char *directory, const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && !fclose(file));
}

/* Leaves a scratch file, an empty output file, and one with the second argument in it. */
static void directories(void)
{
    const char *path;
    struct stat about;
    OK(ompi_rte_directory(OMPI_RTE_PROCESS_DIR, &path));
    CHECK(!stat(path, &about) && (about.st_mode & 0777) == 0700);
    write_file(path, "scratch", "x");
    write_file(path, "output-empty", "");
    write_file(path, "output-log", arguments[2]);
}

static int spawn_two(char *const *argv, struct opal_jobid *job)
{
    struct ompi_rte_program program = {argv, 2, .env = (char *[]){"GIFT=given", NULL}};
    uint32_t size = 0;
    int status = ompi_rte_spawn(&program, 1, opal_name_to_string(ompi_rte.name).text, job, &size);
    CHECK(status || size == 2);
    return status;
}

static void be_child(void)
{
    struct opal_name parent;
    char *port = NULL;
    const char *gift = getenv("GIFT");
    OK(opal_name_from_string(ompi_rte.parent_port, &parent));
    CHECK(gift && !strcmp(gift, "given"));
    CHECK_EQ(number_of(parent.job, parent.vpid, "value"), 7);
    OK(ompi_rte_lookup_name("service", &port));
    printf("child %u found %s\n", ompi_rte.name.vpid, port);
    free(port);
    OK(ompi_rte_fence());
    publish_number("value", 40 + ompi_rte.name.vpid);
    /* A job's values end with it, so stay until the parent has seen them. */
    while (ompi_rte_lookup_name(opal_name_to_string((struct opal_name){ompi_rte.name.job}).text,
                                &port))
        usleep(1000);
    free(port);
    if (arguments[2])
        ompi_rte_abort(9, "as asked");
}

/* The second argument, if any, makes the children abort. */
static void be_parent(void)
{
    struct opal_jobid job;
    publish_number("value", 7);
    CHECK(spawn_two((char *[]){"/no/such/program", NULL}, &job));
    CHECK(strstr(opal_error_text(), "/no/such/program"));
    OK(ompi_rte_publish_name("service", "the port"));
    CHECK_EQ(ompi_rte_publish_name("service", "another"), OPAL_ERR_EXISTS);
    OK(spawn_two((char *[]){arguments[0], "child", arguments[2], NULL}, &job));
    CHECK_EQ(number_of(job, 0, "value") + number_of(job, 1, "value"), 81);
    OK(ompi_rte_unpublish_name("service"));
    CHECK_EQ(ompi_rte_lookup_name("service", &(char *){NULL}), OPAL_ERR_NOT_FOUND);
    OK(ompi_rte_publish_name(opal_name_to_string((struct opal_name){job}).text, "seen"));
    while (!ompi_rte_node_of((struct opal_name){job, 0}, &(uint32_t){0}))
        usleep(1000);
    while (arguments[2])
        pause();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } parts[] = {{"exchange", exchange},
                 {"repeat", repeat},
                 {"directories", directories},
                 {"parent", be_parent},
                 {"child", be_child}};
    arguments = argv;
    OK(ompi_rte_init());
    size_t part = 0;
    while (strcmp(parts[part].name, argv[1]) != 0)
        CHECK(++part < OPAL_COUNT_OF(parts));
    parts[part].run();
    ompi_rte_finalize();
    return 0;
}
