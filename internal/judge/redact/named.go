package redact

import "strings"

// assignments finds secrets by the name before them: NAME=value in a shell, a
// URL or code, "name": "value" in JSON, name: value in YAML and in headers.
func assignments(s string, found []Span) []Span {
	for _, sign := range []byte("=:") {
		for i := next(s, 0, sign); i >= 0; i = next(s, i+1, sign) {
			var span Span
			switch {
			case strings.HasPrefix(s[i:], "://"):
				span = urlPassword(s, i+len("://"))
			case digit.has(at(s, i-1)) && strings.HasPrefix(s[i:], ":AA"):
				span = botToken(s, i)
			default:
				span = assignment(s, i)
			}
			if span.Kind != "" {
				found = append(found, span)
			}
			i = max(i, span.End-1)
		}
	}
	return found
}

// assignment reads around the sign at i. Like the other readers here it returns
// a span without a kind for text that it has read and found harmless.
func assignment(s string, i int) Span {
	end := blank.before(s, i)
	if at(s, end-1) == ']' {
		end--
	}
	if quote.has(at(s, end-1)) {
		end--
		if at(s, end-1) == '\\' {
			end--
		}
	}
	if !mayEndName(at(s, end-1)) {
		return Span{}
	}
	start := word.before(s, end)
	if escaped(s, start) {
		start++
	}
	name := s[start:max(start, end)]
	h := hintOf(name)
	query := at(s, start-1) == '?' || at(s, start-1) == '&'
	if query && oneOf(name, "key", "sig") {
		h = hintKey
	} else if query && oneOf(name, "pass", "pwd", "pw") {
		h = hintPassword
	}
	if h == noHint && (keyVariable(name) || oneOf(name, "key") && oneOf(wordBefore(s, start), "api", "secret", "access", "license")) {
		if span := value(s, blank.after(s, i+1), hintKey, false); span.Kind == "" || Generated(s[span.Start:span.End]) {
			return span
		}
	}
	// The token in a badge's address is published on purpose.
	if h == noHint || strings.HasSuffix(s[:start], "badge.svg?") {
		return Span{}
	}
	from := i + 1
	if s[i] == ':' && at(s, from) == '=' || s[i] == '=' && at(s, from) == '>' {
		from++
	}
	from = blank.after(s, from)
	if s[i] == '=' && end == i && from > i+1 && !lower.any(name) {
		return Span{} // an empty variable before a command
	}
	tight := s[i] == '=' && end == i && from == i+1
	return value(s, from, h, tight && (query || name[0] == '-' || !lower.any(name) || at(s, start-1) == ';'))
}

// value reads the quoted or bare value at i.
func value(s string, i int, h hint, literal bool) Span {
	if at(s, i) == '\\' && quote.has(at(s, i+1)) {
		i++
	}
	quoted := quote.has(at(s, i))
	if quoted {
		i++
	}
	if h == hintHeader {
		if scheme := (letter | joiner).after(s, i); scheme > i && blank.has(at(s, scheme)) && !random(s[i:scheme]) {
			i = blank.after(s, scheme)
			end := (base64 | dot).after(s, i)
			return judged(s, i, end, hintKey, true)
		}
	}
	if quoted {
		return judged(s, i, closingQuote(s, i), h, true)
	}
	return judged(s, i, bareEnd(s, i), h, literal)
}

// closingQuote returns the end of the quoted text that starts at i, or i if the
// line ends first: then the quote closed a string, as in "password: " + x.
func closingQuote(s string, i int) int {
	end := next(s[:min(len(s), i+maxValue)], i, s[i-1])
	if end < 0 || strings.Contains(s[i:end], "\n") || blank.has(s[i]) || s[i] == '+' || stop.has(s[i]) {
		return i
	}
	if s[end-1] == '\\' {
		end--
	}
	return end
}

// bareEnd returns the end of the unquoted value at i. A parameter or a command that
// follows it is read on its own.
func bareEnd(s string, i int) int {
	for ; i < len(s) && !(blank | quote | stop).has(s[i]); i++ {
		if s[i] == '&' && (at(s, word.after(s, i+1)) == '=' || at(s, i+1) == '&') {
			break
		}
	}
	return i
}

func judged(s string, start, end int, h hint, literal bool) Span {
	if h.holds(s[start:end], literal) {
		return Span{start, end, h.kind()}
	}
	if end-start > maxRecheck {
		return Span{End: end}
	}
	return Span{}
}

// maxRecheck is the longest harmless value that is searched for assignments of
// its own. The bound keeps the search linear.
const maxRecheck = 128

// urlPassword reads the authority of a URL, which starts at i.
func urlPassword(s string, i int) Span {
	end := i
	for end < len(s) && !(blank | quote | stop).has(s[end]) && s[end] != '/' {
		end++
	}
	host := strings.LastIndexByte(s[i:end], '@')
	if host < 0 {
		return Span{}
	}
	user, password, ok := strings.Cut(s[i:i+host], ":")
	if !ok {
		if len(user) >= minToken {
			return judged(s, i, i+host, hintKey, false)
		}
		return Span{}
	}
	return userPassword(user, password, i)
}

// userPassword judges user:password at i. A password that repeats the user's
// name is a development default.
func userPassword(user, password string, i int) Span {
	if password == user || !hintPassword.holds(password, true) {
		return Span{}
	}
	start := i + len(user) + 1
	return Span{start, start + len(password), hintPassword.kind()}
}

// botToken reads a Telegram bot's id and key, around the colon at i.
func botToken(s string, i int) Span {
	const minID, keyLength = 8, 35
	start, end := digit.before(s, i), word.after(s, i+1)
	if i-start < minID || end-i-1 != keyLength {
		return Span{}
	}
	return Span{start, end, "Telegram bot token"}
}
