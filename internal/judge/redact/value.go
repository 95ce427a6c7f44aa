package redact

import "strings"

// A hint is what a name says of the value given to it.
type hint int

const (
	noHint       hint = iota
	hintKey           // a secret if it looks generated
	hintPassword      // a secret even if a person made it up
	hintHeader        // a scheme, then a secret
)

func (h hint) kind() string {
	if h == hintPassword {
		return KindPassword
	}
	return kindCredential
}

// hintOf reads a name in any of the usual spellings. Its last word decides:
// a token_url or a password_file holds no secret.
func hintOf(name string) hint {
	if !mayEndName(at(name, len(name)-1)) {
		return noHint
	}
	rest, last := lastWord(name)
	if len(last) < len("key") {
		return noHint
	}
	_, prior := lastWord(rest)
	switch {
	case oneOf(last, "password", "passwd", "passphrase", "pgpassword", "sshpass", "requirepass", "dbpass", "masterauth", "storepass", "keypass", "psk"):
		return hintPassword
	case oneOf(last, "pass", "pwd"):
		if oneOf(prior, "db", "database", "mysql", "pg", "redis", "smtp", "mail", "ftp", "admin", "root", "user", "auth", "default", "ssh", "sudo", "become") {
			return hintPassword
		}
		if prior != "" { // alone, it is a test's result
			return hintKey
		}
	case oneOf(last, "authorization"):
		return hintHeader
	case oneOf(last, "token"):
		if !oneOf(prior, bookmarks...) && !mentions(rest, "next") {
			return hintKey
		}
	case oneOf(last, "secret", "apikey", "apitoken", "authtoken", "accesstoken", "secretkey", "credential", "credentials", "auth", "pat", "authkey", "jsessionid", "phpsessid"),
		oneOf(last, "key") && oneOf(name[:min(len(name), 2)], "x-") && !mentions(rest, "idempotency", "cache", "partition", "public", "routing", "object"),
		oneOf(last, "base", "data") && oneOf(prior, "key"),
		oneOf(last, "key") && oneOf(prior, keyOwners...):
		return hintKey
	}
	return noHint
}

// mayEndName reports whether a name that hintOf knows can end in this byte.
func mayEndName(b byte) bool {
	switch b | 0x20 {
	case 'a', 'd', 'e', 'h', 'k', 'l', 'n', 's', 't', 'w', 'y':
		return true
	}
	return (digit | joiner).has(b)
}

// bookmarks are the words that make a "token" a handle, which an agent must be
// able to read and pass back.
var bookmarks = []string{
	"page", "continuation", "pagination", "starting", "sync", "cursor", "sequence", "resume",
	"request", "idempotency", "update", "action", "csrf", "xsrf", "key", "public",
}

// keyOwners are the words that make a "key" a secret and not an index.
var keyOwners = []string{
	"api", "secret", "access", "private", "signing", "encryption", "auth", "master", "license", "client",
	"app", "account", "service", "role", "admin", "deploy", "subscription", "shared", "hmac", "jwt",
	"openai", "anthropic", "stripe", "aws",
}

// lastWord splits the last word off a snake, kebab or camel case name.
func lastWord(name string) (rest, last string) {
	end := (digit | joiner).before(name, len(name))
	start := lower.before(name, end)
	if start == end {
		start = upper.before(name, end)
	} else if upper.has(at(name, start-1)) {
		start--
	}
	return name[:start], name[start:end]
}

// Least lengths of a secret that is known by its name.
const (
	minPassword = 6
	minKey      = 10
	minRun      = 8 // of letters and digits in a key
)

// holds reports whether value is a secret, given the hint. A literal value is
// one that cannot be code: it is quoted, or in the shell's or a URL's syntax.
func (h hint) holds(value string, literal bool) bool {
	if len(value) < minPassword || len(value) > maxValue || reference(value) {
		return false
	}
	if !literal && code(value) {
		return false
	}
	switch {
	case h != hintPassword:
		chosen := literal && mixed(value) && hasRun(value, minRun) && hintOf(value) == noHint
		return len(value) >= minKey && !blank.any(value) && (random(value) || chosen) && !placeholder(value)
	case blank.any(value):
		return mixed(value) && strings.Count(value, " ") == 1 && !placeholder(value)
	case literal:
		return !placeholder(value)
	}
	return (random(value) || mixed(value)) && !placeholder(value)
}

func hasRun(s string, n int) bool {
	for range alnum.runs(s, n) {
		return true
	}
	return false
}

// code reports whether an unquoted value reads as an expression.
func code(value string) bool {
	if strings.ContainsAny(value, "([{") || strings.Contains(value, "::") || strings.IndexByte("&*@!", value[0]) >= 0 {
		return true
	}
	value = strings.TrimRight(value, ":?!]")
	return (word | dot).all(value) && (dot.any(value) || hintOf(value) != noHint || identifier(value))
}

// identifier reports whether s is words with at most one short number among them.
func identifier(s string) bool {
	number := digit.until(s, 0)
	end := digit.after(s, number)
	if end-number > 3 || number < end && end == len(s) && end-number > 1 || digit.any(s[end:]) {
		return false
	}
	inWords := 0
	for from, to := range lower.runs(s, 2) {
		inWords += to - from
	}
	return 5*inWords >= 3*len(s) || !lower.any(s) && joiner.any(s)
}

// mixed reports whether s has letters and digits, and is no identifier with a
// number in it, such as "utf8_name" or "base64Value".
func mixed(s string) bool {
	if !letter.any(s) || !digit.any(s) {
		return false
	}
	number := digit.until(s, 0)
	return !word.all(s) || digit.after(s, number) == len(s) || digit.after(s, number)-number > 2 || digit.any(s[digit.after(s, number):])
}

// random reports whether s looks generated: it goes from one of capitals,
// small letters and digits to another far more often than words do.
func random(s string) bool {
	changes, longest := classChanges(s)
	if digit.any(s) && letter.any(s) {
		return longest >= 16 && (changes >= 3 || !lower.any(s)) || longest >= 8 && changes >= 3 && changes*5 >= len(s)
	}
	return longest >= 16 && (changes*5 >= len(s) || !lower.any(s))
}

// classChanges counts those steps in s, bar the one after a word's capital, and
// returns the length of its longest run of letters and digits.
func classChanges(s string) (changes, longest int) {
	run := 0
	for i := range len(s) {
		if !alnum.has(s[i]) {
			run = 0
			continue
		}
		run++
		longest = max(longest, run)
		if run > 1 && classes[s[i]] != classes[s[i-1]] && (!upper.has(s[i-1]) || !lower.has(s[i])) {
			changes++
		}
	}
	return changes, longest
}

// reference reports whether value says where a secret is, and is not one.
func reference(value string) bool {
	switch value[0] {
	case '$':
		return !digit.has(value[1])
	case '<', '{', '[', '(', '%', '~', '-', '=', ':', '?':
		return true
	case '.', '/':
		if strings.Count(value, "/") > 1 && !upper.any(value) || dot.any(value) || !random(value) {
			return true
		}
	}
	for _, mark := range []string{"${", "$(", "{{", "#{", "://", "%s", "arn:"} {
		if strings.Contains(value, mark) {
			return true
		}
	}
	return false
}

// fileName reports whether value is a path, a host or a version.
func fileName(value string) bool {
	extension := value[strings.LastIndexByte(value, '.')+1:]
	dotted := extension != value && len(extension) <= 5 && (lower | digit).all(extension) && (word | dot | padding).all(value)
	return dotted || strings.Contains(value, "/") && !scrambled(value) || strings.HasPrefix(value, "@")
}

func hexadecimal(s string) bool { return strings.Trim(s, "0123456789abcdefABCDEF-") == "" }

// sample reports whether a token was made up for a document.
func sample(value string) bool {
	return mentions(value, "example", "xxxxx", "00000000000", "placeholder", "redacted")
}

// placeholder reports whether value stands in for a secret, or names one.
func placeholder(value string) bool {
	if sample(value) || strings.Contains(value, "...") || strings.Contains(value, "***") || strings.Contains(value, "…") {
		return true
	}
	if (letter | joiner | dot).all(value) {
		return hintOf(value) != noHint || strings.Contains(value, "_") && !lower.any(value) || stock(value) ||
			oneOf(value, "postgres", "string", "required", "optional", "hidden", "undefined", "default", "include", "prompt")
	}
	return !random(value) && stock(value) || !(alnum).any(value)
}

func stock(value string) bool {
	return mentions(value, "your", "change", "replace", "dummy", "fake", "mock", "test", "sample", "invalid", "wrong", "xxx", "todo")
}
