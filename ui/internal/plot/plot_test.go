package plot_test

import (
	"flag"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"fabscope/engine"
	"fabscope/ui/internal/plot"
	"fabscope/ui/internal/report"
)

func TestMain(m *testing.M) {
	// A fixed seed, unless the command line gives another.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var writes = engine.Result{Benchmark: "write-bw"}

func point(size, window int, gbps float64) engine.Point {
	p := engine.Point{Size: size, Window: window, Threads: 1}
	p.Gbps = gbps
	return p
}

func sweepOf(points ...engine.Point) string {
	return plot.Sweep(engine.Result{Benchmark: "write-bw", Points: points}, report.Gbps, 60, 12, plot.Style{})
}

func steady(count int, gbps float64) []engine.Sample {
	samples := make([]engine.Sample, count)
	for i := range samples {
		samples[i] = engine.Sample{Seconds: float64(i+1) / 10, Span: 0.1, Gbps: gbps}
	}
	return samples
}

// inked returns the y labels of the rows that hold any of the glyphs, top first.
func inked(chart, glyphs string) []string {
	var labels []string
	for line := range strings.Lines(chart) {
		if label, area, ok := strings.Cut(line, "┤"); ok && strings.ContainsAny(area, glyphs) {
			labels = append(labels, strings.TrimSpace(label))
		}
	}
	return labels
}

const strokes = "─│╭╮╰╯┊"

func wantAll(t *testing.T, chart string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(chart, part) {
			t.Errorf("no %q in\n%s", part, chart)
		}
	}
}

func anyRun(t *rapid.T) (engine.Result, []engine.Sample) {
	figure := rapid.OneOf(rapid.Float64Range(1e-9, 1e7), rapid.SampledFrom([]float64{0, 1, -1, math.NaN(), math.Inf(1)}))
	benchmark := rapid.SampledFrom(engine.Catalogue()).Draw(t, "benchmark")
	result := engine.Result{Benchmark: benchmark.Name, Settings: engine.Plan{Bidir: rapid.Bool().Draw(t, "bidir")}}
	for range rapid.IntRange(1, 80).Draw(t, "points") {
		p := point(rapid.IntRange(0, 1<<30).Draw(t, "size"), rapid.IntRange(1, 6).Draw(t, "window"), figure.Draw(t, "gbps"))
		if benchmark.Latency() {
			p.Latency = &engine.Latency{P50: p.Gbps, P99: figure.Draw(t, "p99")}
		} else if result.Settings.Bidir {
			p.Directions = []engine.Direction{{Flow: p.Flow}, {}}
		}
		result.Points = append(result.Points, p)
	}
	var samples []engine.Sample
	seconds := 0.0
	for i := range rapid.IntRange(0, 200).Draw(t, "samples") {
		seconds += rapid.Float64Range(0, 100).Draw(t, "step")
		a, b := figure.Draw(t, "a"), figure.Draw(t, "b")
		samples = append(samples, engine.Sample{Seconds: seconds, Span: 0.1, Point: i / 7, Gbps: a, ReverseGbps: b, P50: a, P99: b})
	}
	return result, samples
}

func TestAnyPlotFillsItsBoxAndKeepsToItsStyle(t *testing.T) {
	allowed := map[plot.Glyphs]string{plot.Console: "─│┌┐└┘┤┬·■µ", plot.Unicode: strokes + "└┤┬╌╎●○◆◇µ"}
	rapid.Check(t, func(t *rapid.T) {
		result, samples := anyRun(t)
		width, height := rapid.IntRange(-1, 200).Draw(t, "width"), rapid.IntRange(-1, 40).Draw(t, "height")
		style := plot.Style{Glyphs: plot.Glyphs(rapid.IntRange(0, 2).Draw(t, "glyphs")), Colour: rapid.Bool().Draw(t, "colour")}
		for _, chart := range []string{
			plot.Sweep(result, report.MiBps, width, height, style), plot.Time(result, samples, report.Gbps, width, height, style),
		} {
			if tooSmall := width < plot.MinWidth || height < plot.MinHeight; tooSmall != (chart == "") {
				t.Fatalf("in a box of %dx%d: %q", width, height, chart)
			}
			if chart == "" {
				continue
			}
			if style.Colour {
				chart = ansi.Strip(chart)
			}
			lines := strings.Split(chart, "\n")
			if len(lines) != height || slices.ContainsFunc(lines, func(line string) bool { return ansi.StringWidth(line) > width }) {
				t.Fatalf("not %dx%d:\n%s", width, height, chart)
			}
			for _, r := range chart {
				if r != '\n' && (r < ' ' || r > '~') && !strings.ContainsRune(allowed[style.Glyphs], r) {
					t.Fatalf("%q is not in the glyph set:\n%s", r, chart)
				}
			}
		}
	})
}

func TestOneSpikeAndOneDipSurviveAmongThousands(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		samples := steady(rapid.IntRange(2, 3000).Draw(t, "count"), 40)
		at := rapid.SliceOfNDistinct(rapid.IntRange(0, len(samples)-1), 2, 2, rapid.ID).Draw(t, "places")
		samples[at[0]].Gbps, samples[at[1]].Gbps = 80, 0
		chart := plot.Time(writes, samples, report.Gbps, 38, 12, plot.Style{})
		if rows := inked(chart, strokes); rows[0] != "80" || rows[len(rows)-1] != "0" {
			t.Fatalf("the line spans %v:\n%s", rows, chart)
		}
	})
}

func TestFlatLinesStandAtTheirValueOnAnAxisFromZero(t *testing.T) {
	for gbps, label := range map[float64]string{0: "0", 0.02: "0.02", 800: "800"} {
		chart := plot.Time(writes, steady(50, gbps), report.Gbps, 38, 12, plot.Style{})
		if rows := inked(chart, strokes); !slices.Equal(rows, []string{label}) {
			t.Errorf("%v is drawn at %v:\n%s", gbps, rows, chart)
		}
		wantAll(t, chart, "Gb/s over time", " 0 ┤", "0s", "4s")
	}
}

func TestNothingIsDrawnWhereNothingWasMeasured(t *testing.T) {
	if chart := plot.Time(writes, nil, report.Gbps, 38, 12, plot.Style{}); inked(chart, strokes) != nil {
		t.Errorf("a line without samples:\n%s", chart)
	}
	if chart := sweepOf(); chart != "" {
		t.Errorf("a sweep without points:\n%s", chart)
	}
	samples := append(steady(10, 8), engine.Sample{Seconds: 4, Span: 0.1, Point: 1, Gbps: 8})
	wantAll(t, plot.Time(writes, samples, report.Gbps, 46, 12, plot.Style{}), "8 ┤───────────                           ──\n")
}

func TestBothDirectionsAndBothPercentilesAreDrawn(t *testing.T) {
	samples := []engine.Sample{{Seconds: 1, Span: 0.1, Gbps: 11, ReverseGbps: 3, P50: 8, P99: 3}, {Seconds: 2, Span: 0.1, Gbps: 11, ReverseGbps: 3, P50: 8, P99: 3}}
	for legend, result := range map[string]engine.Result{
		"─ out  ╌ back": {Benchmark: "write-bw", Settings: engine.Plan{Bidir: true}},
		"─ p50  ╌ p99":  {Benchmark: "send-lat"},
	} {
		chart := plot.Time(result, samples, report.Gbps, 38, 12, plot.Style{})
		wantAll(t, chart, legend, "8 ┤              ───", "3 ┤              ╌╌╌")
	}
}

func TestSweepIsAgainstWhatWasSwept(t *testing.T) {
	wantAll(t, sweepOf(point(64, 1, 2), point(4096, 1, 4), point(1<<20, 1, 8)), "Gb/s against size", "64", "4K", "1M")
	wantAll(t, sweepOf(point(64, 16, 2), point(64, 128, 8)), "against window", "16", "128")
	single := sweepOf(point(65536, 1, 8))
	if wantAll(t, single, "against size", "64K"); !slices.Equal(inked(single, "●"), []string{"8"}) {
		t.Errorf("the one point is not at 8:\n%s", single)
	}
}

func TestManyCombinationsAreThinnedAndSaySo(t *testing.T) {
	var points []engine.Point
	for window := 1; window <= 7; window++ {
		points = append(points, point(8, window, 0), point(64, window, float64(window)))
	}
	chart := sweepOf(points...)
	wantAll(t, chart, "4 of 7", "window  ● 1  ○ 3  ◆ 5  ◇ 7")
	if rows := inked(chart, "◇"); rows[0] != "7" {
		t.Errorf("window 7 reaches %v:\n%s", rows, chart)
	}
}

func TestWideLatenciesGetALogAxis(t *testing.T) {
	result := engine.Result{Benchmark: "send-lat"}
	for i, us := range []float64{1, 10, 10000} {
		result.Points = append(result.Points, engine.Point{Size: 8 << i, Latency: &engine.Latency{P50: us, P99: us}})
	}
	chart := plot.Sweep(result, report.Gbps, 60, 12, plot.Style{})
	if wantAll(t, chart, "µs (log)"); !slices.Equal(inked(chart, "●"), []string{"10000", "10", "1"}) {
		t.Errorf("the points are misplaced:\n%s", chart)
	}
}

func TestGlyphsFollowTheTerminalAndTheLocale(t *testing.T) {
	for _, c := range []struct {
		term, locale string
		want         plot.Glyphs
	}{
		{"xterm-256color", "en_GB.UTF-8", plot.Unicode}, {"linux", "C.utf8", plot.Console},
		{"vt220", "C.UTF-8", plot.ASCII}, {"xterm", "C", plot.ASCII},
	} {
		t.Setenv("TERM", c.term)
		t.Setenv("LC_ALL", c.locale)
		if got, err := plot.ParseGlyphs("auto"); got != c.want || err != nil {
			t.Errorf("%s in %s: got %v, %v", c.term, c.locale, got, err)
		}
	}
	if _, err := plot.ParseGlyphs("braille"); err == nil || !strings.Contains(err.Error(), "unicode, console or ascii") {
		t.Errorf("a wrong name gives %v", err)
	}
}
