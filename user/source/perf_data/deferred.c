// SPDX-License-Identifier: GPL-2.0
#include "source/perf_data/deferred.h"

#include <errno.h>

struct chain {
	u16 count;
	u64 addresses[];
};

struct waiting_samples {
	URS_VEC(struct urs_perf_entry) list;
};

static void queue_sample(struct urs_perf_entry sample,
			 const struct chain *chain,
			 struct urs_perf_queue *queue)
{
	if (chain && chain->count) {
		sample.user_chain_count = chain->count;
		sample.user_chain = urs_memdup(chain->addresses,
					       chain->count * sizeof(u64));
	}
	*urs_vec_push(&queue->entries) = sample;
}

static void queue_waiting(struct waiting_samples *samples,
			  const struct chain *chain,
			  struct urs_perf_position position,
			  struct urs_perf_queue *queue)
{
	urs_vec_for_each(sample, &samples->list) {
		/* The queue's positions must not go backwards. */
		sample->position = position;
		queue_sample(*sample, chain, queue);
	}
	urs_vec_free(&samples->list);
	free(samples);
}

void urs_perf_deferred_add_sample(struct urs_perf_deferred *deferred,
				  u64 cookie, struct urs_perf_entry sample,
				  struct urs_perf_queue *queue)
{
	const struct chain *chain =
		urs_map_get_pointer(&deferred->chains[0], cookie) ?:
			urs_map_get_pointer(&deferred->chains[1], cookie);
	struct waiting_samples *samples;

	if (chain) {
		queue_sample(sample, chain, queue);
		return;
	}
	samples = urs_map_get_pointer(&deferred->waiting, cookie);
	if (!samples) {
		samples = urs_new(struct waiting_samples);
		urs_map_set_pointer(&deferred->waiting, cookie, samples);
	}
	sample.record = urs_memdup(sample.record, sample.size);
	sample.owns_record = true;
	*urs_vec_push(&samples->list) = sample;
}

int urs_perf_deferred_add_chain(struct urs_perf_deferred *deferred,
				const struct urs_perf_entry *entry,
				struct urs_perf_queue *queue)
{
	struct urs_cursor body = urs_perf_body(entry->record);
	u64 cookie = urs_cursor_u64(&body), count = urs_cursor_u64(&body);
	const u64 *addresses = urs_cursor_take_array(&body, count, sizeof(u64));
	struct waiting_samples *samples;
	struct chain *chain;

	if (body.failed)
		return -EBADMSG;
	chain = urs_alloc(1, sizeof(*chain) + count * sizeof(u64));
	chain->count = count;
	memcpy(chain->addresses, addresses, count * sizeof(u64));
	free(urs_map_get_pointer(&deferred->chains[0], cookie));
	urs_map_set_pointer(&deferred->chains[0], cookie, chain);

	samples = urs_map_get_pointer(&deferred->waiting, cookie);
	if (samples) {
		urs_map_remove(&deferred->waiting, cookie);
		queue_waiting(samples, chain, entry->position, queue);
	}
	return 0;
}

/* A chain's samples are older than it, so they come by the next pass. */
void urs_perf_deferred_end_pass(struct urs_perf_deferred *deferred)
{
	urs_map_for_each(slot, &deferred->chains[1])
		free(slot->pointer);
	urs_map_free(&deferred->chains[1]);
	deferred->chains[1] = deferred->chains[0];
	deferred->chains[0] = (struct urs_map){};
}

void urs_perf_deferred_finish(struct urs_perf_deferred *deferred,
			      struct urs_perf_position position,
			      struct urs_perf_queue *queue)
{
	urs_map_for_each(slot, &deferred->waiting)
		queue_waiting(slot->pointer, NULL, position, queue);
	urs_map_free(&deferred->waiting);
	for (size_t i = 0; i < ARRAY_SIZE(deferred->chains); i++)
		urs_perf_deferred_end_pass(deferred);
}
