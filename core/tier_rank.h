/* The kinds of wall around a program, from the weakest to the strongest. */
#ifndef STOCKADE_CORE_TIER_RANK_H
#define STOCKADE_CORE_TIER_RANK_H

enum tier_rank { TIER_CONTAINER, TIER_GVISOR, TIER_MICROVM, TIER_RANKS };

extern const char *const tier_names[]; /* Indexed by the enum, and ending with NULL. */

#endif
