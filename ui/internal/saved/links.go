package saved

import (
	"strings"

	"fabscope/engine"
)

// railColumns lists each rail's figure in one cell, so that every run has the same columns.
func railColumns(r *row, p engine.Point) {
	var devices, gbps, alone []string
	for _, rail := range p.Rails {
		devices, gbps, alone = append(devices, rail.Device), append(gbps, number(rail.Gbps)), append(alone, unlessZero(rail.AloneGbps))
	}
	r.text("rail_devices", strings.Join(devices, " "))
	r.text("rail_gbps", strings.Join(gbps, " "))
	r.text("rail_alone_gbps", strings.Join(alone, " "))
}

// linkRecords returns the header and a row for each link of a check or a matrix.
func linkRecords(r engine.Result) [][]string {
	linkRow := func(link engine.Link) *row {
		cells := &row{}
		cells.text("benchmark", r.Benchmark)
		cells.text("label", r.Label())
		cells.text("from", link.From)
		cells.text("from_device", link.FromDevice)
		cells.text("to", link.To)
		cells.text("to_device", link.ToDevice)
		cells.add("rail", number(link.Rail))
		cells.add("gbps", unlessZero(link.Gbps))
		cells.add("latency_us", unlessZero(link.LatencyUS))
		cells.text("verdict", string(link.Verdict))
		cells.text("cause", link.Cause)
		return cells
	}
	records := [][]string{linkRow(engine.Link{}).names}
	for _, link := range r.Links {
		records = append(records, linkRow(link).cells)
	}
	return records
}
