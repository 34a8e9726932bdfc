/* misuse MISTAKE: makes one mistake on a queue pair connected to itself, and prints what came of it. */
#include <infiniband/verbs.h>
#include <stdio.h>
#include <string.h>

enum { DEPTH = 4, INLINE = 8 };

static int connect_to_itself(struct ibv_qp *qp, int rtr_omits)
{
	struct ibv_qp_attr a = {
		.qp_state = IBV_QPS_INIT, .port_num = 1, .qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
		.path_mtu = IBV_MTU_4096, .dest_qp_num = qp->qp_num, .ah_attr = {.dlid = 1, .port_num = 1},
	};
	int error = ibv_modify_qp(qp, &a, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
	a.qp_state = IBV_QPS_RTR;
	error = error ?: ibv_modify_qp(qp, &a, ~rtr_omits & (IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
							     IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER));
	a.qp_state = IBV_QPS_RTS;
	return error ?: ibv_modify_qp(qp, &a, IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
						     IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC);
}

int main(int argc, char **argv)
{
#define IS(mistake) (!strcmp(argv[1], mistake))
	static char buffer[64];
	struct ibv_context *context = ibv_open_device(ibv_get_device_list(NULL)[0]);
	struct ibv_pd *pd = ibv_alloc_pd(context);
	struct ibv_mr *mr = ibv_reg_mr(pd, buffer, sizeof buffer, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
	struct ibv_cq *cq = ibv_create_cq(context, IS("small-cq") ? 1 : DEPTH, NULL, NULL, 0);
	struct ibv_qp *qp = ibv_create_qp(pd, &(struct ibv_qp_init_attr){
		.send_cq = cq, .recv_cq = cq, .qp_type = IBV_QPT_RC, .sq_sig_all = 1,
		.cap = {.max_send_wr = DEPTH, .max_send_sge = 1, .max_inline_data = INLINE},
	});
	int error = connect_to_itself(qp, IS("short-mask") ? IBV_QP_PATH_MTU : 0);

	/* The mistake follows a good request, so it has to get past the device's fast path. */
	struct ibv_sge sge = {.addr = (uintptr_t)buffer, .length = 2 * INLINE, .lkey = mr->lkey};
	struct ibv_send_wr *bad, wr = {.sg_list = &sge, .num_sge = 1, .wr.rdma = {(uintptr_t)buffer, mr->rkey}};
	error = error ?: ibv_post_send(qp, &wr, &bad);
	if (IS("lkey-as-rkey"))
		wr.wr.rdma.rkey = mr->lkey;
	if (IS("past-remote-end"))
		wr.wr.rdma.remote_addr += sizeof buffer - 1;
	if (IS("past-local-end"))
		sge.addr += sizeof buffer - 1;
	if (IS("long-inline"))
		wr.send_flags = IBV_SEND_INLINE;
	for (int i = 0; i < (IS("full-queue") ? DEPTH : 1); i++)
		error = error ?: ibv_post_send(qp, &wr, &bad);
	if (IS("busy-cq"))
		error = ibv_destroy_cq(cq);

	struct ibv_wc wc[2];
	puts(error ? strerror(error) : ibv_poll_cq(cq, 2, wc) == 2 ? ibv_wc_status_str(wc[1].status) : "no completion");
}
