/* What the C loops share: tags (loop/tag.go), the meter, and polling and restocking (loop/link.go). */
#pragma once
#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <time.h>

#include "loops.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define TRY(call) do { int failure = (call); if (__builtin_expect(failure, 0)) return failure; } while (0)
#define PUBLISH(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)

enum order { GO, FINISH, HALT };
enum kind { DATA, ASK, ANSWER, GRANT };
enum { MAX_UNCONFIRMED = 16, LONGEST_SLEEP = 1000000000, COUNT_MASK = (1 << 24) - 1 };

static inline uint32_t make_tag(const struct link *l, enum kind kind, uint64_t count)
{
	return (uint32_t)kind << 30 | (l->bout & 63) << 24 | (count & COUNT_MASK);
}

static inline bool in_bout(const struct link *l, uint32_t tag) { return (tag >> 24 & 63) == (l->bout & 63); }
static inline int64_t near(uint32_t tag, uint64_t count) { return count + ((int32_t)((tag - (uint32_t)count) << 8) >> 8); }
static inline bool is_receive(const struct ibv_wc *wc) { return wc->wr_id >> 63; }
static inline bool has_imm(const struct ibv_wc *wc) { return wc->wc_flags & IBV_WC_WITH_IMM; }

static inline uint64_t request_id(const struct link *l, const struct lane *lane, uint32_t confirms)
{
	return (uint64_t)(l->bout & 0x7fff) << 48 | (uint64_t)(lane - l->lanes) << 32 | confirms;
}

/* Returns the lane of a completed request, or NULL if it is from an earlier bout. */
static inline struct lane *lane_of_request(const struct link *l, const struct ibv_wc *wc)
{
	return wc->wr_id >> 48 == (l->bout & 0x7fff) ? &l->lanes[(uint16_t)(wc->wr_id >> 32)] : NULL;
}

static inline struct lane *lane_of_receive(struct link *l, const struct ibv_wc *wc)
{
	if (l->lane_count == 1)
		return l->lanes;
	if (!l->srq)
		return &l->lanes[(uint32_t)wc->wr_id / l->receive_depth];
	for (uint32_t left = l->lane_count; left && l->lanes[l->last_lane].sender.qp->qp_num != wc->qp_num; left--)
		l->last_lane = (l->last_lane + 1) % l->lane_count;
	return &l->lanes[l->last_lane];
}

/* Gives a request that was built beforehand what depends on its number. */
static inline void number_work(const struct link *l, struct ibv_send_wr *wr, uint64_t n)
{
	if (l->opcode == IBV_WR_ATOMIC_CMP_AND_SWP)
		wr->wr.atomic.compare_add = n, wr->wr.atomic.swap = n + 1;
	else
		wr->imm_data = htobe32(make_tag(l, DATA, n));
}

static inline bool numbered(const struct link *l)
{
	return l->opcode == IBV_WR_RDMA_WRITE_WITH_IMM || l->opcode == IBV_WR_SEND_WITH_IMM || l->opcode == IBV_WR_ATOMIC_CMP_AND_SWP;
}

static inline enum order ordered(const struct link *l) { return __atomic_load_n(&l->meter->order, __ATOMIC_ACQUIRE); }

static inline int64_t now(void)
{
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000000LL + t.tv_nsec;
}

/* Providers differ in the sign of the errno that they return. */
static inline int as_failure(int error) { return -abs(error); }

static inline int misplaced(struct link *l, const struct lane *lane, uint64_t due, int64_t got)
{
	l->misplaced_lane = lane - l->lanes, l->misplaced_due = due, l->misplaced_got = got;
	return MISPLACED;
}

/* Polls into queue->polled, and returns the most telling failure there. */
static inline int poll_link(struct link *l, int *count)
{
	if ((*count = poll_queue(l->queue, POLL_BATCH)) < 0)
		return -EIO;
	int failure = 0;
	for (int i = 0; i < *count; i++)
		if (__builtin_expect(l->queue->polled[i].status, 0) && (!failure || failure == IBV_WC_WR_FLUSH_ERR))
			failure = l->queue->polled[i].status;
	return failure;
}

static inline int idle(struct link *l, int64_t at_most)
{
	return l->events ? as_failure(wait_for_event(l->queue, MIN(at_most, LONGEST_SLEEP))) : 0;
}

static inline int flush_restocks(struct link *l)
{
	int count = l->restock_count;
	if (!count)
		return 0;
	l->restock_count = 0;
	return as_failure(post_receives(l->lanes[l->restock_lane].sender.qp, l->srq, l->queue->staged, count));
}

static inline int add_restock(struct link *l, const struct lane *lane, uint64_t id)
{
	if (lane - l->lanes != l->restock_lane || l->restock_count == BATCH)
		TRY(flush_restocks(l));
	struct request *receive = &l->queue->staged[l->restock_count++];
	l->restock_lane = lane - l->lanes;
	receive->id = id;
	receive->local = l->first_receive;
	receive->local.addr += (id >> 32 & INT32_MAX) * l->stride;
	return 0;
}
