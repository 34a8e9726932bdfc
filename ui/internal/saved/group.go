package saved

import (
	"strconv"

	"fabscope/engine"
)

func groupColumns(r *row, p engine.Point) {
	r.add("ranks", unlessZero(len(p.PerNode)))
	r.add("iterations", unlessZero(p.Iterations))
	r.text("canary", p.Canary)
	loaded := ""
	if p.Canary != "" {
		loaded = strconv.FormatBool(p.Loaded)
	}
	r.add("loaded", loaded)
	part(r, "node_gbps_", p.NodeGbps, rangeColumns)
	part(r, "iteration_us_", p.IterationUS, rangeColumns)
	part(r, "random_", p.Random, func(r *row, random engine.RandomPoint) {
		r.add("send_s", number(random.SendSeconds))
		r.add("arrival_s", number(random.ArrivalSeconds))
		r.add("rate_reached_per_s", number(random.RateReached))
		part(r, "lateness_us_", &random.LatenessUS, rangeColumns)
	})
}

func rangeColumns(r *row, figures engine.Range) {
	r.add("min", number(figures.Min))
	r.add("mean", number(figures.Mean))
	r.add("max", number(figures.Max))
	r.add("p99", number(figures.P99))
}
