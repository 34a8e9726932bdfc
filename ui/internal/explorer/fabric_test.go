package explorer_test

import (
	"testing"

	"fabscope/ui/internal/plot"
)

func TestTheMatrixFindsWhatWasStagedAndACellIsChecked(t *testing.T) {
	t.Parallel()
	for _, glyphs := range []plot.Glyphs{plot.Unicode, plot.ASCII} {
		c := open(t, setup{Demo: 4, Style: plot.Style{Glyphs: glyphs}})
		c.sees(flowing, `X cut demo2`)
		c.press("n", "Down", "Down", "Z")
		c.sees(`demo3 .*staged: slowed`, `X cut demo3`, `staged: demo3 slowed to 100 Mb/s`)
		c.press("M")
		c.sees(`#2 matrix 4 nodes`, `! node demo3`, `staged: demo3`, `enter check link`)
		c.press("H", "Home", "Down", "Right", "Right", "Right", "Enter")
		c.lacks(c.sees(`#3 check demo2 \S+ demo4`, `--from`, `enter again +esc back`), "staged")
		c.press("Escape")
		c.sees(`#2 matrix`, `enter check link`)
	}
}

func TestCongestionsLoadIsSwitchedByAKey(t *testing.T) {
	t.Parallel()
	c := open(t, setup{Demo: 5, Benchmark: "congestion"})
	c.sees(`#1 congestion 5 nodes`, `o load`)
	c.tab("Time")
	first := c.reads(`o load +(ON|off)`)
	c.press("o")
	c.sees(map[string]string{"ON": `load off(?s:.*)o load off`, "off": `load on(?s:.*)o load +ON`}[first])
}

func TestAGroupRunsOnTheSelectedNodes(t *testing.T) {
	t.Parallel()
	c := open(t, setup{Demo: 5})
	c.sees(flowing)
	c.press("n", "A", "Down", "Down", "Space", "Down", "Space", "b", "e")
	c.enters("random")
	c.sees(`nodes +this \+ 2`)
	c.press("Enter")
	c.lacks(c.sees(`#2 random 3 nodes`, `demo3`, `demo5`, `enter again`), "demo4")
	c.press("q")
	c.ends(`left with done, 1 points: fabscope run random`)
}
