//go:build linux

package ibverbs

// #include "queues.h"
import "C"

import "fabscope/verbs"

// A receiver posts to a queue pair's own receive queue, or to a shared one.
type receiver struct {
	qp     *C.struct_ibv_qp
	srq    *C.struct_ibv_srq
	staged *[C.BATCH]C.struct_request
}

type qp struct {
	receiver
	sender *C.struct_sender
	inline int
}

func (q qp) Number() uint32 { return uint32(q.qp.qp_num) }

func (q qp) MaxInline() int { return q.inline }

func (q qp) Post(requests []verbs.Request) error {
	for len(requests) > 0 {
		count := min(len(requests), C.BATCH)
		for i := range count {
			q.staged[i] = flatten(&requests[i])
		}
		if err := check("post a request", C.post_requests(q.sender, &q.staged[0], C.int(count))); err != nil {
			return err
		}
		requests = requests[count:]
	}
	return nil
}

func (r receiver) PostReceive(receives []verbs.Receive) error {
	for len(receives) > 0 {
		count := min(len(receives), C.BATCH)
		for i := range count {
			r.staged[i].id, r.staged[i].local = C.uint64_t(receives[i].ID), scatterEntry(receives[i].Local)
		}
		if err := check("post a receive", C.post_receives(r.qp, r.srq, &r.staged[0], C.int(count))); err != nil {
			return err
		}
		receives = receives[count:]
	}
	return nil
}

func scatterEntry(span verbs.Span) C.struct_ibv_sge {
	return C.struct_ibv_sge{addr: C.uint64_t(span.Address()), length: C.uint32_t(len(span.Bytes)), lkey: C.uint32_t(span.LKey)}
}

func flatten(r *verbs.Request) C.struct_request {
	flat := C.struct_request{
		id: C.uint64_t(r.ID), opcode: C.uint32_t(r.Op), imm: C.uint32_t(r.Imm), local: scatterEntry(r.Local),
		remote_address: C.uint64_t(r.Remote.Address), rkey: C.uint32_t(r.Remote.RKey),
		operand: C.uint64_t(r.Operand), swap: C.uint64_t(r.Swap),
	}
	if r.Signal {
		flat.flags |= C.IBV_SEND_SIGNALED
	}
	if r.Inline {
		flat.flags |= C.IBV_SEND_INLINE
	}
	return flat
}
