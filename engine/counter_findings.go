package engine

import (
	"fmt"
	"slices"
	"strings"
)

// counterGroups names the counters of each driver that stay still on a sound link.
var counterGroups = []struct {
	id, means, remedy string
	names             []string
}{
	{"packet-loss", "packets were lost", lossRemedy, []string{
		"packet_seq_err", "out_of_sequence", "local_ack_timeout_err", "seq_err_naks_rcvd", "oos_drop_count", "to_retransmits",
		"tcpRetransSegs", "rcvd_seq_err", "out_of_seq_request",
	}},
	{"link-errors", "the link had errors", "clean or swap the cable", []string{
		"symbol_error", "port_rcv_errors", "link_error_recovery", "link_downed", "local_link_integrity_errors",
	}},
}

// risenCounters gives one finding for both ends, since a loss shows at each.
func risenCounters(r Result) []Finding {
	var findings []Finding
	for _, group := range counterGroups {
		var risen []string
		var where NodeReport
		for _, node := range r.Nodes {
			for _, name := range group.names {
				before, known := node.CountersBefore[name]
				if rise := fmt.Sprintf("%s +%d on %s", name, node.CountersAfter[name]-before, node.Name); known && node.CountersAfter[name] > before && !slices.Contains(risen, rise) {
					risen, where = append(risen, rise), node
				}
			}
		}
		if risen != nil {
			findings = append(findings, *failure(group.id, group.remedy, "%s, in this run or other traffic (%s)", group.means, strings.Join(risen, ", ")).at(where.Name, where.Device).as(Warn))
		}
	}
	return findings
}
