/* Carrying one send request to its peer, with every check that an adapter makes. */
#include "inline.h"

void gather(char *to, const struct ibv_send_wr *wr, uint32_t length)
{
	for (const struct ibv_sge *s = wr->sg_list; length; s++) {
		uint32_t part = MIN(s->length, length);
		memcpy(to, wr->send_flags & IBV_SEND_INLINE ? (char *)s->addr : memory_at(s->lkey, s->addr), part);
		to += part, length -= part;
	}
}

static int drop(struct qp *qp)
{
	((struct cq *)qp->ibv.send_cq)->tally->dropped++;
	return IBV_WC_SUCCESS;
}

/* Only RC hears about trouble at the far end. */
static COLD int remote_error(struct qp *qp, int status, const char *why)
{
	return because(qp->ibv.qp_type == IBV_QPT_RC ? status : drop(qp), why);
}

static COLD int unanswered(struct qp *qp)
{
	if (qp->ibv.qp_type != IBV_QPT_RC)
		return drop(qp);
	if (!qp->give_up_ns)
		qp->give_up_ns = now_ns() + (4096ULL << qp->attr.timeout) * (qp->attr.retry_cnt + 1);
	if (!qp->attr.timeout || now_ns() < qp->give_up_ns)
		return STALLED;
	return because(IBV_WC_RETRY_EXC_ERR, "no peer: wrong LID, QP number or PSN, peer not in RTR or RTS, "
					     "or peer on another fabric");
}

static int deliver(struct qp *qp, struct endpoint *peer, const struct ibv_send_wr *wr, uint32_t length)
{
	bool datagram = qp->ibv.qp_type == IBV_QPT_UD; /* then other senders compete for the receive */
	uint32_t n = peek(peer->next);
	for (;;) {
		if (peek(cell_at(peer, n)->turn) != 2 * n + 1) {
			if (n == peek(peer->next))
				return qp->ibv.qp_type == IBV_QPT_RC ? STALLED : drop(qp);
			n = peek(peer->next);
		} else if (!datagram) {
			publish(peer->next, n + 1);
			break;
		} else if (atomic_compare_exchange_strong(&peer->next, &n, n + 1)) {
			break;
		}
	}
	struct cell *cell = cell_at(peer, n);
	bool fits = wr->opcode == IBV_WR_RDMA_WRITE_WITH_IMM || length <= cell->length;
	gather(payload_at(peer, n, length), wr, MIN(length, MAX_PAYLOAD));
	cell->length = length;
	cell->immediate = wr->imm_data;
	cell->source = qp->ibv.qp_num;
	cell->rkey = wr->wr.rdma.rkey;
	cell->address = wr->wr.rdma.remote_addr;
	cell->opcode = wr->opcode;
	cell->solicited = !!(wr->send_flags & IBV_SEND_SOLICITED);
	publish(cell->turn, 2 * n + 2);
	return fits ? IBV_WC_SUCCESS : remote_error(qp, IBV_WC_REM_INV_REQ_ERR, "send larger than the receive");
}

static int send_datagram(struct qp *qp, const struct ibv_send_wr *wr, uint64_t length)
{
	if (length > MTU)
		return because(IBV_WC_LOC_LEN_ERR, "datagram larger than the MTU");
	struct endpoint *peer = find_endpoint(((struct ah *)wr->wr.ud.ah)->lid, wr->wr.ud.remote_qpn);
	uint32_t qkey = wr->wr.ud.remote_qkey >> 31 ? qp->attr.qkey : wr->wr.ud.remote_qkey;
	return peek(peer->accepts) == greeting(IBV_QPT_UD, 0, qkey) ? deliver(qp, peer, wr, length) : drop(qp);
}

/* Returns a completion status or STALLED. */
int carry_out(struct qp *qp, const struct ibv_send_wr *wr, uint64_t length)
{
	unsigned opcode = wr->opcode;
	uint32_t access = operations[opcode].remote, rkey = wr->wr.rdma.rkey;
	uint64_t address = wr->wr.rdma.remote_addr, epoch = peek(fabric->epoch);
	struct endpoint *peer = qp->peer;

	if (rarely(peek(qp->state) == IBV_QPS_ERR))
		return IBV_WC_WR_FLUSH_ERR;
	if (!(wr->send_flags & IBV_SEND_INLINE) && rarely(!local_ok(qp, wr->sg_list, wr->num_sge, operations[opcode].local)))
		return because(IBV_WC_LOC_PROT_ERR, "bad lkey, local range or local access");
	if (rarely(length > MAX_MESSAGE))
		return because(IBV_WC_LOC_LEN_ERR, "message larger than max_msg_sz");
	if (!access && qp->ibv.qp_type == IBV_QPT_UD)
		return send_datagram(qp, wr, length);
	if (rarely(peek(peer->accepts) != qp->greeting))
		return unanswered(qp);
	if (operations[opcode].local && rarely(!qp->attr.max_rd_atomic))
		return because(IBV_WC_LOC_QP_OP_ERR, "read or atomic with max_rd_atomic 0");
	if (access == IBV_ACCESS_REMOTE_ATOMIC) {
		rkey = wr->wr.atomic.rkey;
		if (rarely(length != 8 || address % 8))
			return remote_error(qp, IBV_WC_REM_INV_REQ_ERR, "atomic not on 8 aligned bytes");
	}
	if (access) {
		const struct region *r = region_of(rkey);
		if (rarely(!(peer->access & access)))
			return remote_error(qp, IBV_WC_REM_INV_REQ_ERR, "peer's qp_access_flags or max_dest_rd_atomic forbid this");
		if (rarely(r->rkey != rkey || !grants(r, peer->pd, access) || !contains(r->span, address, length)) && length)
			return remote_error(qp, IBV_WC_REM_ACCESS_ERR, "bad rkey, remote range or remote access");
	}
	if (operations[opcode].consumes_receive)
		return deliver(qp, peer, wr, length);
	if (access != IBV_ACCESS_REMOTE_ATOMIC && wr->num_sge == 1 && length) {
		qp->proof = (struct proof){.epoch = epoch, .opcode = opcode, .rkey = rkey, .remote = region_of(rkey)->span};
		if (!(wr->send_flags & IBV_SEND_INLINE))
			qp->proof.lkey = wr->sg_list->lkey, qp->proof.local = region_of(qp->proof.lkey)->span;
	}
	return IBV_WC_SUCCESS;
}
