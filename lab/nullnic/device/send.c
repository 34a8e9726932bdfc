/* The send queue: posting, waiting for the peer, and the fast path. */
#include "inline.h"

/* Returns false if the request has to wait. */
static bool execute(struct cq *cq, struct qp *qp, const struct ibv_send_wr *wr, uint64_t length)
{
	int status = carry_out(qp, wr, length);
	if (rarely(status == STALLED))
		return false;
	qp->sq.done++;
	if (rarely(status) || (wr->send_flags | qp->signal_all) & IBV_SEND_SIGNALED)
		complete(cq, qp, false, wr->wr_id, status, operations[wr->opcode].completes_as, length, false);
	return true;
}

static void park(struct cq *cq, struct qp *qp, const struct ibv_send_wr *wr, uint64_t length)
{
	if (qp->sq.posted == qp->sq.done) {
		qp->next_stalled = cq->stalled, cq->stalled = qp;
		cq->tally->stalls++;
		start_background();
	}
	struct parked *p = &qp->parked[qp->sq.posted & qp->send_mask];
	p->wr = *wr;
	p->wr.sg_list = p->sges;
	if (wr->send_flags & IBV_SEND_INLINE) {
		gather(p->data, wr, length);
		p->sges[0] = (struct ibv_sge){.addr = (uintptr_t)p->data, .length = length};
		p->wr.num_sge = 1;
	} else {
		memcpy(p->sges, wr->sg_list, wr->num_sge * sizeof *p->sges);
	}
}

APART void resume_stalled(struct cq *cq)
{
	for (struct qp **link = &cq->stalled, *qp; (qp = *link);) {
		while (qp->sq.done != qp->sq.posted) {
			const struct ibv_send_wr *wr = &qp->parked[qp->sq.done & qp->send_mask].wr;
			if (!execute(cq, qp, wr, total_length(wr->sg_list, wr->num_sge)))
				break;
			qp->give_up_ns = 0;
		}
		if (qp->sq.done == qp->sq.posted)
			*link = qp->next_stalled;
		else
			link = &qp->next_stalled;
	}
}

/* Reading the clock costs more than a post, so it is read about every 20 microseconds. */
static COLD void stamp(struct cq *cq)
{
	uint64_t now = now_ns();
	cq->stamp_stride = now - cq->tally->last_post_ns < 20000 ? MIN(2 * cq->stamp_stride, 1024) : MAX(cq->stamp_stride / 2, 1);
	cq->until_stamp = cq->stamp_stride;
	cq->tally->last_post_ns = now;
	if (!cq->tally->first_post_ns)
		cq->tally->first_post_ns = now;
}

static int post_one(struct cq *cq, struct qp *qp, const struct ibv_send_wr *wr)
{
	unsigned opcode = wr->opcode;
	if (rarely(opcode >= OPCODES || !(qp->opcodes >> opcode & 1)))
		return refuse(EINVAL, "post_send: queue pair not in RTS, or opcode not for its type");
	if (rarely(qp->sq.posted - qp->sq.freed >= qp->attr.cap.max_send_wr))
		return refuse(ENOMEM, "post_send: send queue full");
	if (rarely((uint32_t)wr->num_sge > qp->attr.cap.max_send_sge))
		return refuse(EINVAL, "post_send: more than max_send_sge entries");
	uint64_t length = total_length(wr->sg_list, wr->num_sge);
	if (wr->send_flags & IBV_SEND_INLINE) {
		if (rarely(length > qp->attr.cap.max_inline_data || operations[opcode].local))
			return refuse(EINVAL, "post_send: inline beyond max_inline_data, or on a read or atomic");
		cq->tally->inlined++;
	}
	cq->tally->wrs[opcode]++;
	cq->tally->bytes[opcode] += length;
	if ((wr->send_flags | qp->signal_all) & IBV_SEND_SIGNALED)
		cq->tally->signalled++;
	if (rarely(qp->sq.posted != qp->sq.done || !execute(cq, qp, wr, length)))
		park(cq, qp, wr, length);
	qp->sq.posted++;
	return 0;
}

/*
 * The usual case, with the same effect as post_one: requests like the last one that passed every
 * check need only their ranges checked. Returns the first request it did not take.
 */
HOT struct ibv_send_wr *post_proven(struct cq *cq, struct qp *qp, struct ibv_send_wr *wr)
{
	const struct proof *p = &qp->proof;
	if (rarely(p->epoch != peek(fabric->epoch) || qp->sq.posted != qp->sq.done))
		return wr;
	for (; wr; wr = wr->next) {
		if (rarely(wr->opcode != p->opcode || wr->num_sge != 1 || wr->wr.rdma.rkey != p->rkey ||
			   qp->sq.posted - qp->sq.freed >= qp->attr.cap.max_send_wr))
			break;
		const struct ibv_sge *sge = wr->sg_list;
		const uint32_t length = sge->length, flags = wr->send_flags | qp->signal_all;
		if (rarely(!contains(p->remote, wr->wr.rdma.remote_addr, length)))
			break;
		if (rarely(flags & IBV_SEND_SIGNALED && (cq->armed || full(cq))))
			break;
		if (flags & IBV_SEND_INLINE) {
			if (rarely(length > qp->attr.cap.max_inline_data || p->opcode != IBV_WR_RDMA_WRITE))
				break;
			cq->tally->inlined++;
		} else if (rarely(sge->lkey != p->lkey || length > MAX_MESSAGE || !contains(p->local, sge->addr, length))) {
			break;
		}
		cq->tally->wrs[p->opcode]++;
		cq->tally->bytes[p->opcode] += length;
		qp->sq.done = ++qp->sq.posted;
		if (flags & IBV_SEND_SIGNALED) {
			cq->tally->signalled++;
			push(cq, qp, false, wr->wr_id, operations[p->opcode].completes_as, length);
		}
	}
	return wr;
}

static APART int post_rest_and_unlock(struct cq *cq, struct qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad)
{
	int error = 0;
	if (!cq->until_stamp)
		stamp(cq);
	while (wr && !(error = post_one(cq, qp, wr)))
		wr = post_proven(cq, qp, wr->next);
	if (error)
		cq->tally->refused++, *bad = wr;
	unlock(cq);
	return error;
}

int post_send(struct ibv_qp *ibv, struct ibv_send_wr *wr, struct ibv_send_wr **bad)
{
	struct cq *cq = (struct cq *)ibv->send_cq;
	lock(cq);
	cq->tally->post_send_calls++;
	if (rarely(!--cq->until_stamp || (wr = post_proven(cq, (struct qp *)ibv, wr))))
		return post_rest_and_unlock(cq, (struct qp *)ibv, wr, bad);
	unlock(cq);
	return 0;
}
