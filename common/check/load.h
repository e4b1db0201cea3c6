/* The verdicts on what the built-in loads have measured.
 *
 * A load must prove itself before it condemns: its result fails a GPU only where the same load
 * passes on a peer, or has passed on this node with the same software. The same surprise on every
 * GPU is `unknown`. */
#pragma once

#include "check/check.h"

#define NEVER_PASSED "; the test has never passed here, so the software may be the cause"
#define ALIKE_ON_ALL "; all GPUs show this, so the software may be the cause"

/* Of each GPU that has had the full test: its ending, its figures, and its links under load. A
 * `burn` runs hotter than the usual test, and so is not compared with the GPU's past. */
void load_judge_gpu_tests(const struct evidence *evidence, bool burn, struct findings *findings);

/* Of the copies between `gpus`, which must all have been made. Sets each one's FIGURE_PEER_RATE. */
void load_judge_copies(const struct evidence *evidence, struct gpu *const *gpus, size_t count,
		       const struct peer_copies *copies, struct findings *findings);

/* What the GPU reached in its good runs with this software, or 0. */
double load_past_figure(const struct evidence *evidence, const struct gpu *gpu,
			enum gpu_figure figure);

/* Keep the results of a full test or of the copies, which `findings` has judged. */
void load_remember(const struct facts *tested, const struct findings *findings, bool burn,
		   struct state *state);
