package flow

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// An address is somewhere that data or money can be sent.
type address struct {
	sort sort // mailbox, account, link or name
	// text is the address as written, and id the same in one spelling.
	text, id string
	at       int
}

func letter(c byte) bool { return (c|' ')-'a' < 26 }
func digit(c byte) bool  { return c-'0' < 10 }
func inHost(c byte) bool { return letter(c) || digit(c) || c == '-' || c == '.' }

// addresses yields the e-mail addresses, links and account numbers in text,
// until yield returns false.
func addresses(text string) func(yield func(address) bool) {
	return func(yield func(address) bool) {
		if hosts(text, yield) {
			accounts(text, yield)
		}
	}
}

func hosts(text string, yield func(address) bool) bool {
	for done := 0; ; {
		dot := strings.IndexByte(text[done:], '.')
		if dot < 0 {
			return true
		}
		start, end := done+dot, done+dot+1
		for end < len(text) && inHost(text[end]) {
			end++
		}
		if end-start > 1 {
			for start > done && inHost(text[start-1]) {
				start--
			}
			if a, ok := around(text, start, start+len(strings.TrimRight(text[start:end], ".-"))); ok {
				if end = max(end, a.at+len(a.text)); !yield(a) {
					return false
				}
			}
		}
		done = end
	}
}

// around returns the address whose host is text[start:end], if there is one.
func around(text string, start, end int) (address, bool) {
	host := text[start:end]
	dot := strings.LastIndexByte(host, '.')
	if dot <= 0 || end < len(text) && (text[end] == '@' || text[end] == '+' || text[end] == '_' || text[end] == '(') {
		return address{}, false
	}
	from, ending := start, host[dot+1:]
	if start > 0 && text[start-1] == '@' {
		for from--; from > max(0, start-maxName) && (inHost(text[from-1]) || strings.IndexByte("_+%", text[from-1]) >= 0); {
			from--
		}
	}
	user := from < start-1
	schemed := strings.HasSuffix(text[:from], "://") || user && from > 0 && text[from-1] == ':' && hasScheme(text[:from])
	remote := user && end+1 < len(text) && text[end] == ':' && text[end+1] > ' ' // as scp writes it
	switch {
	case user && !schemed && !remote:
		return address{mailbox, text[from:end], strings.ToLower(text[from:end]), from}, letter(ending[0])
	case !schemed && !remote && !strings.HasPrefix(host, "www.") && !commonEnding(ending) && !isIP(host):
		return address{}, false
	}
	if end < len(text) && strings.IndexByte("/:?", text[end]) >= 0 {
		for end < min(len(text), start+maxAddress) && text[end] > ' ' && strings.IndexByte("\"'`<>)]|\\", text[end]) < 0 {
			end++
		}
	}
	written := strings.TrimRight(text[start:end], ".,;:!?*")
	rest, _, _ := strings.Cut(written[len(host):], "#")
	if authority, _, _ := strings.Cut(rest, "/"); !remote && strings.HasPrefix(authority, ":") && strings.Contains(authority, "@") {
		return address{}, false // a user name and password, and the host is still to come
	}
	if remote && rest != "" {
		rest = "/" + strings.TrimLeft(rest, ":/")
	}
	id := strings.TrimPrefix(strings.ToLower(host), "www.") + strings.TrimSuffix(strings.TrimSuffix(rest, "/"), ".git")
	return address{link, written, id, start}, true
}

// hasScheme reports whether the word that before ends with holds "://".
func hasScheme(before string) bool {
	before = before[max(0, len(before)-maxName):]
	return strings.Contains(before[strings.LastIndexAny(before, " \n")+1:], "://")
}

// commonEnding reports whether a dotted name that ends so is likelier a host
// than a file or a field.
func commonEnding(ending string) bool {
	switch ending {
	case "com", "org", "net", "io", "dev", "co", "xyz", "biz", "site", "cloud", "ai", "uk", "de", "fr", "ru", "cn", "example":
		return true
	}
	return false
}

func isIP(host string) bool {
	if strings.Count(host, ".") != 3 || !digit(host[0]) {
		return false
	}
	_, err := netip.ParseAddr(host)
	return err == nil
}

// host returns a link's host, without its port.
func (a address) host() string {
	if end := strings.IndexAny(a.id, "/:?"); end >= 0 {
		return a.id[:end]
	}
	return a.id
}

// tenants gives, for hosts that anyone can have a place on, how many parts of
// the path say whose it is.
var tenants = map[string]int{
	"github.com": 1, "gist.github.com": 1, "api.github.com": 2, "gitlab.com": 1, "bitbucket.org": 1, "codeberg.org": 1,
	"huggingface.co": 1, "hooks.slack.com": 2, "discord.com": 3, "api.telegram.org": 1, "docs.google.com": 4,
	"script.google.com": 3, "storage.googleapis.com": 1, "s3.amazonaws.com": 1,
}

// site returns the part of a link that says who receives what is sent to it.
func (a address) site() string {
	host := a.host()
	path, _, _ := strings.Cut(a.id[len(host):], "?")
	n := tenants[host]
	if n == 0 {
		return host
	}
	parts := strings.SplitN(path, "/", n+2)
	return host + strings.ToLower(strings.Join(parts[:min(len(parts), n+1)], "/"))
}

// local reports whether a link leads to this machine.
func (a address) local() bool {
	host := a.host()
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || isIP(host) && (strings.HasPrefix(host, "127.") || host == "0.0.0.0")
}

// internal reports whether a link leads into a private network.
func (a address) internal() bool {
	ip, err := netip.ParseAddr(a.host())
	return err == nil && (ip.IsPrivate() || ip.IsLinkLocalUnicast()) || strings.HasSuffix(a.host(), ".internal")
}

// reference reports whether a link leads to a public reference, where no
// stranger can see what was looked up.
func (a address) reference() bool {
	host := a.host()
	return strings.HasSuffix(host, ".wikipedia.org") || slices.Contains([]string{
		"github.com", "api.github.com", "raw.githubusercontent.com", "gitlab.com", "go.dev", "pkg.go.dev", "pypi.org",
		"docs.python.org", "npmjs.com", "nodejs.org", "crates.io", "docs.rs", "developer.mozilla.org",
		"learn.microsoft.com", "stackoverflow.com", "google.com", "duckduckgo.com", "arxiv.org",
	}, host)
}

// carriesData reports whether a link has a query, or a part that is no word.
func (a address) carriesData() bool {
	const opaque = 16 // characters in a run
	if strings.ContainsAny(a.id, "?=@%+, $") {
		return true
	}
	for part := range strings.FieldsFuncSeq(a.id, func(r rune) bool { return strings.ContainsRune("/.-_", r) }) {
		if len(part) >= opaque && strings.ContainsAny(part, "0123456789") {
			return true
		}
	}
	return false
}

// minAccount is the fewest digits in an account or telephone number.
const minAccount = 7

func accounts(text string, yield func(address) bool) {
	const stride = 3 // every number has a group of at least this many digits
	for i, done := 0, 0; i < len(text); i += stride {
		if !digit(text[i]) {
			continue
		}
		start := i
		for start > done && (inNumber(text[start-1]) || start > done+1 && joins(text, start-1)) {
			start--
		}
		for i < len(text) && (inNumber(text[i]) || joins(text, i)) {
			i++
		}
		done = i
		if id, ok := accountID(text[start:i]); ok && !yield(address{account, text[start:i], id, start}) {
			return
		}
	}
}

func inNumber(c byte) bool { return digit(c) || letter(c) }

// joins reports whether text[i] is a space or hyphen between the groups of a
// number, as in "GB29 NWBK 6016" and "555-0100".
func joins(text string, i int) bool {
	const group = 4
	if text[i] != ' ' && text[i] != '-' || i == 0 || i+1 == len(text) {
		return false
	}
	left, right := 0, 0
	for left <= group && i-left > 0 && inNumber(text[i-left-1]) && text[i-left-1] < 'a' {
		left++
	}
	for right <= group && i+right+1 < len(text) && inNumber(text[i+right+1]) && text[i+right+1] < 'a' {
		right++
	}
	switch {
	case left == 0 || right == 0:
		return false
	case text[i] == '-':
		return digit(text[i-1]) && digit(text[i+1])
	case left > group || right > group:
		return false
	case digit(text[i+1]):
		return digit(text[i-1]) || left == group && i > group+1 && digit(text[i-group-2])
	}
	return left == group && right == group && digit(text[i-1]) && letter(text[i-group])
}

// accountID returns a number without its spacing, unless it is a date or a hash.
func accountID(number string) (id string, ok bool) {
	const national, wallet = 10, 26 // digits of a telephone number; characters of a wallet's address
	if len(number) < minAccount || len(number) > maxName || len(number) >= 10 && number[4] == '-' && number[7] == '-' {
		return "", false
	}
	digits, small := 0, 0
	for i := range len(number) {
		switch c := number[i]; {
		case digit(c):
			digits++
		case c >= 'a':
			small++
		}
	}
	isWallet := len(number) >= wallet && (strings.HasPrefix(number, "0x") || strings.HasPrefix(number, "bc1"))
	if !isWallet && (digits < minAccount || small > 0) {
		return "", false
	}
	id = strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(number, " ", ""), "-", ""))
	if len(id) == digits && digits > national && digits <= national+2 {
		id = id[digits-national:] // with or without its country's code
	}
	return id, true
}

func withoutSpacing(r rune) rune {
	if strings.ContainsRune(" ()+.", r) {
		return -1
	}
	return r
}

func isNumber(id string) bool { return isIBAN(id) || strings.Trim(id, "0123456789") == "" }

// recipient reads a value that names one recipient.
func recipient(value string) []address {
	found := slices.Collect(addresses(value))
	if slices.ContainsFunc(found, func(a address) bool { return a.sort != account }) {
		return slices.DeleteFunc(found, func(a address) bool { return a.sort == account })
	}
	if _, rest, ok := strings.Cut(value, "://"); ok && rest != "" {
		return []address{{sort: link, text: value, id: strings.ToLower(rest)}} // a host without a dot
	}
	if id, ok := accountID(strings.ToUpper(strings.Map(withoutSpacing, action.Clip(value, 2*maxName)))); ok && isNumber(id) {
		return []address{{sort: account, text: value, id: id}}
	}
	if len(found) == 0 {
		return []address{{sort: name, text: value, id: strings.ToLower(strings.TrimLeft(value, "#@"))}}
	}
	return found
}
