/* SPDX-License-Identifier: BSD-3-Clause */
#include "opal/util/shm.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { SIZE = 1 << 20 };

static void another_process_attaches_reserves_and_writes(void **state)
{
    struct opal_shm shm, other;
    assert_int_equal(opal_shm_create(&shm, "test", SIZE), OPAL_OK);
    if (fork() == 0) {
        if (opal_shm_attach(&other, shm.address, SIZE) || opal_shm_reserve(&other, 0, SIZE / 2))
            _exit(1);
        strcpy(other.base, "hello");
        _exit(0);
    }
    int status;
    struct stat file;
    assert_true(wait(&status) > 0 && status == 0);
    assert_string_equal(shm.base, "hello");
    assert_true(fstat(shm.address.fd, &file) == 0 && file.st_blocks * 512 >= SIZE / 2);
    assert_int_equal(opal_shm_reserve(&shm, 1, SIZE), OPAL_ERR_BAD_INPUT);
    opal_shm_release(&shm);
    opal_shm_release(&shm);
}

static void only_the_very_segment_is_attached(void **state)
{
    struct opal_shm shm, other;
    assert_int_equal(opal_shm_create(&shm, "test", SIZE), OPAL_OK);
    struct opal_shm_address address = shm.address;
    assert_int_equal(opal_shm_attach(&other, address, SIZE + 1), OPAL_ERR_UNREACHABLE);
    opal_shm_release(&shm);
    assert_int_equal(opal_shm_attach(&other, address, SIZE), OPAL_ERR_UNREACHABLE);

    assert_int_equal(opal_shm_create(&shm, "test", SIZE), OPAL_OK);
    assert_int_equal(shm.address.fd, address.fd);
    assert_int_equal(opal_shm_attach(&other, address, SIZE), OPAL_ERR_UNREACHABLE);
    opal_shm_release(&shm);

    struct stat file;
    address.fd = memfd_create("not ours", 0);
    assert_true(ftruncate(address.fd, SIZE) == 0 && fstat(address.fd, &file) == 0);
    address.inode = file.st_ino;
    assert_int_equal(opal_shm_attach(&other, address, SIZE), OPAL_ERR_UNREACHABLE);
    close(address.fd);
}

static int create_under_limit(int resource, rlim_t value)
{
    struct opal_shm shm;
    struct rlimit before;
    getrlimit(resource, &before);
    setrlimit(resource, &(struct rlimit){value, before.rlim_max});
    int status = opal_shm_create(&shm, "test", SIZE);
    setrlimit(resource, &before);
    return status;
}

static void limits_give_errors_and_not_signals(void **state)
{
    assert_int_equal(create_under_limit(RLIMIT_FSIZE, SIZE - 1), OPAL_ERR_NO_MEMORY);
    assert_non_null(strstr(opal_error_text(), "ulimit -f"));
    assert_int_equal(create_under_limit(RLIMIT_NOFILE, 0), OPAL_ERR_NO_RESOURCE);
}

static void a_segment_never_takes_the_place_of_a_standard_stream(void **state)
{
    struct opal_shm shm;
    close(STDIN_FILENO);
    assert_int_equal(opal_shm_create(&shm, "test", SIZE), OPAL_OK);
    assert_true(shm.address.fd > STDERR_FILENO);
    opal_shm_release(&shm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_process_attaches_reserves_and_writes),
        cmocka_unit_test(only_the_very_segment_is_attached),
        cmocka_unit_test(limits_give_errors_and_not_signals),
        cmocka_unit_test(a_segment_never_takes_the_place_of_a_standard_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
