package peers

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxHostFile allows for a scheduler's file, which repeats a host for each of its cores.
	maxHostFile = 16 << 20
	// firstPort tells host:port from MPICH's host:slots.
	firstPort = 1024
)

// ReadHostFile reads peers from a file, and returns them as [Expand] does.
func ReadHostFile(file string) ([]string, error) {
	text, _, err := readStart(file, maxHostFile+1)
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot read the host file %s: %w; give --hostfile a file with one host a line", Printable(file), rootCause(err))
	case len(text) > maxHostFile:
		return nil, fmt.Errorf("the host file %s is over %d MiB; give --hostfile a file with one host a line", Printable(file), maxHostFile>>20)
	}
	addresses, err := parseHosts(string(text))
	if err != nil {
		return nil, fmt.Errorf("host file %s: %w", Printable(file), err)
	}
	return addresses, nil
}

var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "", `"`, "", "'", "")
	// setting matches slots=8 and the like, and the heading of a group of hosts.
	setting = regexp.MustCompile(`(^|[\s,;])[\w-]+\s*=\s*[^\s,;]*|^\s*\[[A-Za-z][\w-]*\]\s*$`)
	// sentence matches a capitalised word and a plain one.
	sentence = regexp.MustCompile(`^[A-Z][a-z]+ [a-z]+\b([^-._]|$)`)
	heading  = regexp.MustCompile(`(?i)^\s*(host|node|machine)s?([ _-]?(name|list)s?)?\s*(:\s*$|[,;\t]|$)`)
)

func parseHosts(text string) ([]string, error) {
	var list addressList
	items, number, begun := map[string]bool{}, 0, false
	for line := range strings.Lines(lineEnds.Replace(text)) {
		number++
		line, _, _ = strings.Cut(line, "#")
		line = strings.TrimSpace(line)
		hosts := hostsOn(line)
		if len(hosts) == 0 {
			continue
		}
		if !begun && heading.MatchString(line) {
			if begun = true; len(hosts) > 1 && !heading.MatchString(strings.Join(hosts, " ")) {
				return nil, fmt.Errorf("line %d heads a table of several columns; keep only the column of hosts", number)
			}
			continue
		}
		begun = true
		if err := checkLine(line, hosts); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		for _, item := range hosts {
			if items[item] {
				continue
			}
			items[item] = true
			expanded, err := Expand([]string{item})
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", number, err)
			}
			if list.add(expanded); len(list.addresses) > maxHosts || len(items) > 2*maxHosts {
				return nil, fmt.Errorf("line %d makes %w; name fewer, since each peer passes on the ones it knows", number, errTooManyHosts)
			}
		}
	}
	if len(list.addresses) == 0 {
		return nil, errors.New("it names no host; write one host a line")
	}
	return list.addresses, nil
}

// hostsOn drops what MPI launchers and schedulers write beside a host: settings and counts of slots.
func hostsOn(line string) []string {
	if strings.ContainsAny(line, "=[") {
		line = setting.ReplaceAllString(line, " ")
	}
	var hosts []string
	for i, item := range splitItems(line) {
		if host, slots, err := splitPort(item); err == nil && slots < firstPort && !strings.Contains(host, ":") {
			item = host
		}
		if _, err := strconv.Atoi(item); i == 0 || err != nil {
			hosts = append(hosts, item)
		}
	}
	return hosts
}

// checkLine refuses lines whose words would read as hosts, but are most likely something else.
func checkLine(line string, hosts []string) error {
	if len(hosts) < 2 {
		return nil
	}
	isAddress := func(host string) bool { _, err := netip.ParseAddr(host); return err == nil }
	if isAddress(hosts[0]) != isAddress(hosts[1]) && !strings.ContainsAny(line, ",;") && !strings.Contains(line, "[") {
		return errors.New("an address and a name stand side by side, as in /etc/hosts; keep one of them or, if they are two nodes, put a comma between them")
	}
	isProse := func(host string) bool { return slices.Contains(proseWords, strings.ToLower(host)) }
	if slices.ContainsFunc(hosts, isProse) || sentence.MatchString(line) {
		return errors.New("it reads like a title, not like hosts; begin it with #")
	}
	return nil
}

var proseWords = []string{"hosts", "nodes", "machines", "servers", "list", "cluster", "of", "the", "for", "in"}
