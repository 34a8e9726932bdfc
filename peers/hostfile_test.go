package peers

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var hostFiles = map[string]string{
	"plain":                 "gpu1\ngpu2\ngpu3\n",
	"Windows":               "\ufeffgpu1\r\ngpu2\r\n\r\ngpu3",
	"UTF-16":                "\xff\xfeg\x00p\x00u\x00[\x001\x00-\x003\x00]\x00\r\x00\n\x00",
	"old Mac":               "gpu1\rgpu2\rgpu3\r",
	"comments":              "# rack 7\n  gpu1 # new\n\n#gpu9\n\tgpu2\ngpu3#\n",
	"Open MPI":              "gpu1 slots=8\ngpu2 slots = 8 max_slots=16\ngpu3\tslots=8 max-slots=8\n",
	"MPICH":                 "gpu1:8\ngpu2:8 ifhn=gpu2-ib\ngpu3:128\n",
	"PBS":                   "gpu1\ngpu1\ngpu2\nGPU2\ngpu3\ngpu3\n",
	"LSF":                   "gpu1 8 gpu2 8\ngpu3 8\n",
	"commas and spaces":     "gpu1, gpu2 gpu3,\n",
	"a spreadsheet":         "sep=;\n\"Host name\";\n\"gpu1\";\n\"gpu2\";\n;\n\"gpu3\";\n",
	"a heading":             "Nodes:\ngpu[1-3]\n",
	"an Ansible inventory":  "[compute]\ngpu1 ansible_user=ops\ngpu2\n[spare]\ngpu3\n",
	"a host list with gaps": "gpu[1,2] slots=4\ngpu3\n",
}

func TestHostFileReadsAsPeopleKeepIt(t *testing.T) {
	for name, text := range hostFiles {
		got, err := ReadHostFile(writeFile(t, text))
		if want := []string{"gpu1:18615", "gpu2:18615", "gpu3:18615"}; !slices.Equal(got, want) {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
	got, err := parseHosts("ops@gpu1:7000 slots=2\nfd00::2\n[fd00::3]:7000\n10.0.0.4:4\n")
	if want := []string{"ops@gpu1:7000", "[fd00::2]:18615", "[fd00::3]:7000", "10.0.0.4:18615"}; !slices.Equal(got, want) {
		t.Errorf("%v, %v", got, err)
	}
}

func TestBadHostFilesAreExplained(t *testing.T) {
	for text, phrase := range map[string]string{
		"":                          "names no host",
		"# gpu1\n":                  "names no host",
		"gpu1\n-oProxyCommand\n":    "line 2",
		"gpu1\ngpu[2-\n":            "line 2",
		"10.0.0.1 gpu1\n":           "/etc/hosts",
		"Nodes of rack seven\ngpu1": "begin it with #",
		"Weekly report\ngpu1":       "begin it with #",
		"host,rack\ngpu1,r7\n":      "several columns",
		"a[1-4000]\nb[1-4000]\n":    "more than 4096",
		"\x1b[2Jgpu1\n":             "line 1",
	} {
		_, err := ReadHostFile(writeFile(t, text))
		wantError(t, err, phrase)
	}
	_, err := ReadHostFile(t.TempDir())
	wantError(t, err, "is a directory")
}

func FuzzHostFile(f *testing.F) {
	for _, text := range hostFiles {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		addresses, err := parseHosts(text)
		if err != nil {
			wantError(t, err)
			return
		}
		if again, err := Expand(Compress(addresses)); !slices.Equal(again, addresses) {
			t.Errorf("%q became %q, %v", addresses, again, err)
		}
		for _, address := range addresses {
			if user, host, _ := Split(address); strings.HasPrefix(user, "-") || strings.HasPrefix(host, "-") {
				t.Errorf("%q could be taken for an option", address)
			}
		}
	})
}

func TestCompress(t *testing.T) {
	for _, list := range []string{
		"gpu[01-16,20]", "gpu1 gpu2", "n[8-11] login", "ops@r1n[1-3]-ib:7000", "10.0.0.[1-4]", "n[3,1-2]", "fd00::1 fd00::2 fd00::3",
		"127.0.0.1:7001 127.0.0.1:7002 127.0.0.1:7003", "n[1,01,001]",
	} {
		addresses, err := Expand([]string{list})
		if got := strings.Join(Compress(addresses), " "); got != list {
			t.Errorf("%s became %s, %v", list, got, err)
		}
	}
}

func TestCompressedAddressesExpandToThemselves(t *testing.T) {
	name := rapid.StringMatching(`(ops@)?(gpu|r[12]n)0?[0-9]{1,2}(-ib)?(:7000)?`)
	rapid.Check(t, func(t *rapid.T) {
		addresses, _ := Expand(rapid.SliceOf(name).Draw(t, "names"))
		if again, err := Expand(Compress(addresses)); !slices.Equal(again, addresses) {
			t.Fatalf("%q became %q, %v", addresses, again, err)
		}
	})
}

func TestThisHostIsDroppedFromAList(t *testing.T) {
	name, _ := os.Hostname()
	for list, want := range map[string]string{
		"127.0.0.2 localhost 127.0.0.1 " + strings.ToUpper(name): "127.0.0.2",
		"127.0.0.1:7000 127.0.0.2:7000":                          "127.0.0.2:7000",
		"127.0.0.1:7001 127.0.0.1:7002 127.0.0.2":                "127.0.0.1:7001 127.0.0.1:7002 127.0.0.2",
	} {
		addresses, err := Expand([]string{list})
		if got := fmt.Sprint(Compress(WithoutThisHost(t.Context(), addresses))); got != "["+want+"]" {
			t.Errorf("%s left %s, %v", list, got, err)
		}
	}
}
