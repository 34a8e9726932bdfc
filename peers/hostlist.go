package peers

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

const (
	maxHosts    = 4096
	maxHostName = 253
)

var loginPattern = regexp.MustCompile(`^\w[\w.@-]{0,127}@$`)

var (
	errTooManyHosts = fmt.Errorf("more than %d peers at once", maxHosts)
	errBrackets     = errors.New("its brackets do not pair up")
	errLongName     = fmt.Errorf("a host name has at most %d characters", maxHostName)
)

// Expand turns PEER arguments into host:port addresses, in order and without
// repeats. An argument is a host, host:port, an IP address, a host list such as
// gpu[01-16,20] with an optional port, or several of those between commas or spaces.
// A user@ in front is kept, for ssh.
func Expand(args []string) ([]string, error) {
	var list addressList
	room := maxHosts
	for _, arg := range args {
		items := splitItems(arg)
		if len(items) == 0 {
			return nil, errors.New("a peer's name is empty; give a host, host:port or a list such as gpu[01-16,20]")
		}
		for _, item := range items {
			expanded, err := expandItem(item, room)
			if errors.Is(err, errTooManyHosts) {
				return nil, fmt.Errorf("%q makes %w; name fewer, since each peer passes on the ones it knows", label(item), err)
			}
			if err != nil {
				return nil, fmt.Errorf("bad peer %q: %w; give a host, host:port, [::1]:%d or a list such as gpu[01-16,20]", label(item), err, DefaultPort)
			}
			room -= len(expanded)
			list.add(expanded)
		}
	}
	return list.addresses, nil
}

// splitItems cuts at the separators outside brackets.
func splitItems(arg string) []string {
	var items []string
	begin, bracketed := 0, false
	for i, r := range arg + "," {
		switch {
		case r == '[' || r == ']':
			bracketed = r == '['
		case i == len(arg) || !bracketed && (r == ',' || r == ';' || unicode.IsSpace(r)):
			if i > begin {
				items = append(items, arg[begin:i])
			}
			begin = i + len(string(r))
		}
	}
	return items
}

func expandItem(item string, room int) ([]string, error) {
	_, place := cutUser(item)
	login := strings.TrimSuffix(item, place)
	if login != "" && !loginPattern.MatchString(login) {
		return nil, errors.New("what stands before the @ is not a user's name")
	}
	pattern, port, err := splitPort(place)
	if err != nil {
		return nil, err
	}
	if port == 0 {
		return nil, errors.New("no peer answers on port 0")
	}
	hosts, err := expandPattern(pattern, room)
	if err != nil {
		return nil, err
	}
	for i, host := range hosts {
		if host, err = checkHost(host); err != nil {
			return nil, err
		}
		hosts[i] = login + joinPort(host, port)
	}
	return hosts, nil
}

// expandPattern multiplies out each bracket in turn, never making more than room names.
func expandPattern(pattern string, room int) ([]string, error) {
	if room < 1 {
		return nil, errTooManyHosts
	}
	hosts := []string{""}
	for pattern != "" {
		literal, rest, opened := strings.Cut(pattern, "[")
		ranges, rest, closed := strings.Cut(rest, "]")
		if opened != closed || strings.Contains(literal, "]") || strings.Contains(ranges, "[") {
			return nil, errBrackets
		}
		if len(hosts[0])+len(literal) > maxHostName {
			return nil, errLongName
		}
		numbers := []string{""}
		if opened {
			var err error
			if numbers, err = expandRanges(ranges, room/len(hosts)); err != nil {
				return nil, err
			}
		}
		longer := make([]string, 0, len(hosts)*len(numbers))
		for _, host := range hosts {
			for _, number := range numbers {
				longer = append(longer, host+literal+number)
			}
		}
		hosts, pattern = longer, rest
	}
	return hosts, nil
}

// expandRanges spells out "01-03,7", padding each range as its first number is padded.
func expandRanges(ranges string, room int) ([]string, error) {
	var numbers []string
	for part := range strings.SplitSeq(ranges, ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		from, to = strings.TrimSpace(from), strings.TrimSpace(to)
		first, firstErr := strconv.ParseUint(from, 10, 63)
		last, lastErr := strconv.ParseUint(to, 10, 63)
		switch {
		case firstErr != nil || lastErr != nil:
			return nil, fmt.Errorf("%q is neither a number nor a range of numbers", label(part))
		case len(from) > maxHostName:
			return nil, errLongName
		case last < first:
			return nil, fmt.Errorf("the range %d-%d runs backwards", first, last)
		case last-first >= uint64(room-len(numbers)):
			return nil, errTooManyHosts
		}
		for number := first; number <= last; number++ {
			numbers = append(numbers, fmt.Sprintf("%0*d", len(from), number))
		}
	}
	return numbers, nil
}

// checkHost accepts a host name, or an IP address, which it returns in its usual spelling.
func checkHost(host string) (string, error) {
	ip, err := netip.ParseAddr(host)
	name := host
	switch {
	case host == "":
		return "", errors.New("the host is missing")
	case len(host) > maxHostName:
		return "", errLongName
	case err == nil:
		host, name = ip.String(), ip.Zone()
	case strings.Trim(host, digits+".") == "" || strings.Contains(host, ":"):
		return "", errors.New("it is not a valid IP address")
	case host[0] == '-' || host[0] == '.':
		return "", fmt.Errorf("a host name cannot begin with %q", host[0])
	}
	for _, r := range name {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !strings.ContainsRune(digits+"-._", r) {
			return "", fmt.Errorf("a host name cannot contain %+q", r)
		}
	}
	return host, nil
}
