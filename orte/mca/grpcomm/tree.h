/* SPDX-License-Identifier: BSD-3-Clause */
/* The shape of the daemon tree: the HNP is 0, and the children of v are v * radix + 1 and on. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct orte_tree {
    uint32_t self, size, radix;
};

/* Not of the root. */
static inline uint32_t orte_tree_parent(const struct orte_tree *tree, uint32_t daemon)
{
    return (daemon - 1) / tree->radix;
}

/* This daemon's children are the count daemons from the result on. */
static inline uint32_t orte_tree_children(const struct orte_tree *tree, uint32_t *count)
{
    uint64_t first = (uint64_t)tree->self * tree->radix + 1;
    uint64_t rest = first < tree->size ? tree->size - first : 0;
    *count = rest < tree->radix ? (uint32_t)rest : tree->radix;
    return (uint32_t)first;
}

/* Whether daemon is top or lies below it. */
static inline bool orte_tree_contains(const struct orte_tree *tree, uint32_t top, uint32_t daemon)
{
    while (daemon > top)
        daemon = orte_tree_parent(tree, daemon);
    return daemon == top;
}

/* The neighbour on the way to target, or this daemon if it is the target. */
static inline uint32_t orte_tree_next_hop(const struct orte_tree *tree, uint32_t target)
{
    for (uint32_t step = target; step > tree->self; step = orte_tree_parent(tree, step))
        if (orte_tree_parent(tree, step) == tree->self)
            return step;
    return target == tree->self ? target : orte_tree_parent(tree, tree->self);
}
