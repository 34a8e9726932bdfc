package peers

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var goodHostLists = map[string]string{
	"node2":                    "node2:18615",
	"b:7,a, B:7;a:18615,\r\n":  "b:7 a:18615",
	"10.0.0.1 10.0.0.[2-3]:9":  "10.0.0.1:18615 10.0.0.2:9 10.0.0.3:9",
	"::1,[0::1],[::1]:7":       "[::1]:18615 [::1]:7",
	"[fe80::1%ib0]:7":          "[fe80::1%ib0]:7",
	"gpu[08-10, 20]:7,login":   "gpu08:7 gpu09:7 gpu10:7 gpu20:7 login:18615",
	"r[1-2]n[9-10]-ib.local:7": "r1n9-ib.local:7 r1n10-ib.local:7 r2n9-ib.local:7 r2n10-ib.local:7",
	"[1-2]a:7":                 "1a:7 2a:7",
}

var badHostLists = map[string]string{
	"":                           "empty",
	"n[1-2":                      "brackets",
	"n1]":                        "brackets",
	"n[[1]]":                     "brackets",
	"n[]":                        "neither a number",
	"n[a-c]":                     "neither a number",
	"n[3-1]":                     "backwards",
	"n:0":                        "port 0",
	"n:65536":                    "port must be",
	"n:":                         "port must be",
	":7":                         "host is missing",
	"10.0.0.256":                 "not a valid IP",
	"18615":                      "not a valid IP",
	"1::2::3":                    "not a valid IP",
	"-l@n":                       "not a user's name",
	"n\x1b":                      "cannot contain",
	"fe80::1%\x1b":               "cannot contain",
	"-x":                         "cannot begin",
	"n[0-4096]":                  "more than 4096",
	"n[1-4096],m":                "more than 4096",
	"r[1-100]n[1-100]":           "more than 4096",
	"n[0-9223372036854775807]":   "more than 4096",
	strings.Repeat("n[1]", 1000): "at most 253",
}

func TestExpand(t *testing.T) {
	for arg, want := range goodHostLists {
		if got, err := Expand([]string{arg}); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, %v; want %s", arg, got, err, want)
		}
	}
	for arg, phrase := range badHostLists {
		_, err := Expand([]string{arg})
		wantError(t, err, phrase)
	}
	if got, err := Expand([]string{"r[1-64]n[1-64]"}); len(got) != maxHosts {
		t.Errorf("at the limit: %d addresses, %v", len(got), err)
	}
}

func TestHostListEqualsItsHostsSpelledOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		prefix := rapid.StringMatching(`[a-z][a-z0-9-]{0,6}`).Draw(t, "prefix")
		width := rapid.IntRange(1, 4).Draw(t, "width")
		var ranges, want []string
		for _, first := range rapid.SliceOfN(rapid.IntRange(0, 120), 1, 5).Draw(t, "firsts") {
			last := first + rapid.IntRange(0, 20).Draw(t, "span")
			ranges = append(ranges, fmt.Sprintf("%0*d-%d", width, first, last))
			for n := first; n <= last; n++ {
				if address := fmt.Sprintf("%s%0*d:18615", prefix, width, n); !slices.Contains(want, address) {
					want = append(want, address)
				}
			}
		}
		if got, err := Expand([]string{prefix + "[" + strings.Join(ranges, ",") + "]"}); !slices.Equal(got, want) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}

func FuzzExpand(f *testing.F) {
	for _, seeds := range []map[string]string{goodHostLists, badHostLists} {
		for arg := range seeds {
			f.Add(arg)
		}
	}
	f.Fuzz(func(t *testing.T, arg string) {
		addresses, err := Expand([]string{arg})
		if err != nil {
			wantError(t, err)
			return
		}
		if again, err := Expand(addresses); len(addresses) > maxHosts || !slices.Equal(again, addresses) {
			t.Errorf("%q expands again to %q, %v", addresses, again, err)
		}
	})
}
