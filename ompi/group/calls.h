/* SPDX-License-Identifier: BSD-3-Clause */
/* The MPI calls on groups. */
#pragma once

#include "ompi/group/group.h"

int ompi_group_free(struct ompi_group *group);
int ompi_group_translate_ranks(const struct ompi_group *from, int count, const int *ranks,
                               const struct ompi_group *to, int *translated);

int ompi_group_union(const struct ompi_group *a, const struct ompi_group *b,
                     struct ompi_group **result);
int ompi_group_intersection(const struct ompi_group *a, const struct ompi_group *b,
                            struct ompi_group **result);
int ompi_group_difference(const struct ompi_group *a, const struct ompi_group *b,
                          struct ompi_group **result);

int ompi_group_incl(const struct ompi_group *group, int count, const int *ranks,
                    struct ompi_group **result);
int ompi_group_excl(const struct ompi_group *group, int count, const int *ranks,
                    struct ompi_group **result);
int ompi_group_range_incl(const struct ompi_group *group, int count, int triplets[][3],
                          struct ompi_group **result);
int ompi_group_range_excl(const struct ompi_group *group, int count, int triplets[][3],
                          struct ompi_group **result);
