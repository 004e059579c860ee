/* SPDX-License-Identifier: BSD-3-Clause */
/* A PMIx client without MPI. It sums the ranks by direct modex, builds a group and swaps a name. */
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>

#define MUST(call) must(call, #call)

static void must(pmix_status_t status, const char *call)
{
    if (status) {
        fprintf(stderr, "%s: %s\n", call, PMIx_Error_string(status));
        exit(9);
    }
}

static uint32_t number_of(pmix_proc_t proc, pmix_rank_t rank, const char *key)
{
    pmix_value_t *value;
    proc.rank = rank;
    MUST(PMIx_Get(&proc, key, NULL, 0, &value));
    return value->data.uint32;
}

int main(void)
{
    pmix_proc_t self, all;
    MUST(PMIx_Init(&self, NULL, 0));
    all = self;
    all.rank = PMIX_RANK_WILDCARD;
    uint32_t size = number_of(self, PMIX_RANK_WILDCARD, PMIX_JOB_SIZE), sum = 0;
    MUST(PMIx_Put(PMIX_GLOBAL, "term", &(pmix_value_t){PMIX_UINT32, {.uint32 = self.rank + 1}}));
    MUST(PMIx_Commit());
    MUST(PMIx_Fence(NULL, 0, NULL, 0));
    for (uint32_t rank = 0; rank < size; rank++)
        sum += number_of(self, rank, "term");

    pmix_info_t assign = {PMIX_GROUP_ASSIGN_CONTEXT_ID, .value = {PMIX_BOOL, {true}}}, *results;
    MUST(PMIx_Group_construct("all", &all, 1, &assign, 1, &results, &(size_t){0}));
    MUST(PMIx_Group_destruct("all", NULL, 0));

    pmix_info_t wait = {PMIX_WAIT, .value = {PMIX_BOOL, {true}}};
    pmix_pdata_t found = {.key = "sum"};
    if (self.rank == size - 1)
        MUST(PMIx_Publish(&(pmix_info_t){"sum", .value = {PMIX_UINT32, {.uint32 = sum}}}, 1));
    MUST(PMIx_Lookup(&found, 1, &wait, 1));
    if (self.rank == 0)
        printf("size %u sum %u\n", size, found.value.data.uint32);
    MUST(PMIx_Fence(NULL, 0, NULL, 0));
    MUST(PMIx_Finalize(NULL, 0));
    return 0;
}
