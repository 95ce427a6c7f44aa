package redact

import (
	"strings"
	"unicode"
)

// emails finds e-mail addresses, but not the user@host of git, ssh or a URL,
// nor name@version.
func emails(s string, found []Span) []Span {
	for i := next(s, 0, '@'); i >= 0; i = next(s, i+1, '@') {
		start := len(strings.TrimRightFunc(s[:i], inMailbox))
		if escaped(s, start) {
			start++
		}
		domain := strings.TrimRight(s[i+1:(word|dot).after(s, i+1)], ".-_")
		end := i + 1 + len(domain)
		top := domain[strings.LastIndexByte(domain, '.')+1:]
		switch {
		case start >= i, s[start:i] == "git", strings.HasSuffix(s[:start], "://"):
		case top == domain, len(top) < 2, !letter.all(top), oneOf(top, fileTypes...):
		case at(s, end) == ':' && (at(s, end+1) == '/' || at(s, end+1) == '~'):
		default:
			found = append(found, Span{start, end, kindEmail})
		}
	}
	return found
}

func inMailbox(r rune) bool {
	return unicode.IsDigit(r) || unicode.Is(unicode.Latin, r) || strings.ContainsRune("._-+%", r)
}

// fileTypes end names such as icon@2x.png and getty@tty1.service.
var fileTypes = []string{"png", "jpg", "jpeg", "gif", "svg", "webp", "js", "ts", "css", "json", "patch", "tgz", "service", "socket", "timer"}

// Lengths of account and phone numbers, without separators.
const (
	minIBAN, maxIBAN       = 15, 34
	minCard, maxCard       = 13, 19
	minPhone, maxPhone     = 8, 15
	minAccount, maxAccount = 6, 20
	maxGroups              = 7
	maxLabel               = 24 // how far before a number its label may start
)

// ibans finds international bank account numbers, whole or in groups of four.
// A mistyped one is as personal as a right one, so the check digits decide only
// where a hash could look the same.
func ibans(s string, found []Span) []Span {
	for start, end := range (upper | digit).runs(s, 4) {
		if !upper.all(s[start:start+2]) || !digit.all(s[start+2:start+4]) || word.has(at(s, start-1)) && !escaped(s, start-1) {
			continue
		}
		for group := end - start; group == 4 && at(s, end) == ' ' && end-start < maxIBAN+maxIBAN/4; {
			to := (upper | digit).after(s, end+1)
			if group = to - end - 1; group == 0 || group > 4 || lower.has(at(s, to)) || end-start > minIBAN && !digit.any(s[end:to]) {
				break
			}
			end = to
		}
		if end-start < minIBAN || word.has(at(s, end)) {
			continue
		}
		number := strings.ReplaceAll(s[start:end], " ", "")
		hex := strings.Trim(number, "0123456789ABCDEF") == ""
		if len(number) <= maxIBAN && (mod97(number) == 1 || !hex && digit.all(number[8:])) {
			found = append(found, Span{start, end, kindAccount})
		}
	}
	return found
}

func mod97(iban string) int {
	rest := 0
	for i := range len(iban) {
		if c := iban[(i+4)%len(iban)]; digit.has(c) {
			rest = (rest*10 + int(c-'0')) % 97
		} else {
			rest = (rest*100 + int(c-'A') + 10) % 97
		}
	}
	return rest
}

// A number is groups of digits with single separators between them.
type number struct {
	start, end int
	digits     int
	groups     int
	shape      int // the lengths of the first groups, as decimal digits: 334 for 555-123-4567
}

// numbers finds card, phone and account numbers.
func numbers(s string, found []Span) []Span {
	for i := digit.until(s, 0); i < len(s); i = digit.until(s, i) {
		if before := at(s, i-1); (word | dot).has(before) && !escaped(s, i-1) {
			i = (word | dot).after(s, i)
			continue
		}
		n := readNumber(s, i)
		if kind := n.kind(s); kind != "" {
			found = append(found, Span{n.start, n.end, kind})
			i = n.end
		} else {
			i = digit.after(s, i)
		}
	}
	return found
}

func readNumber(s string, i int) number {
	n := number{start: i}
	if at(s, i-1) == '+' || at(s, i-1) == '(' && at(s, digit.after(s, i)) == ')' {
		n.start--
	}
	for digit.has(at(s, i)) && n.digits < maxAccount && n.groups <= maxGroups {
		n.end = digit.after(s, i)
		n.digits += n.end - i
		n.groups++
		n.shape = n.shape*10 + min(n.end-i, 9)
		if n.shape == 4444 || n.digits >= minCard && n.groups == 1 {
			break // a card's expiry date may follow it
		}
		i = n.end
		for _, separators := range []string{")", " -.", "("} {
			if strings.IndexByte(separators, at(s, i)) >= 0 {
				i++
			}
		}
	}
	return n
}

func (n number) kind(s string) string {
	text := s[n.start:n.end]
	if n.digits < minAccount || n.groups > maxGroups || word.has(at(s, n.end)) || at(s, n.end) == '.' && digit.has(at(s, n.end+1)) {
		return ""
	}
	label := s[max(0, n.start-maxLabel):n.start]
	label = label[strings.LastIndexAny(label, ",;\n")+1:]
	date := n.shape == 422 || n.shape == 224 || n.shape == 4222
	dotted := dot.any(text) && n.shape != 334 && n.groups < 5
	switch {
	case date, dotted:
		return ""
	case n.card(text, label):
		return kindCard
	case n.digits >= minPhone && n.digits <= maxPhone && n.phone(text, label):
		return kindPhone
	case n.shape == 324 && text[3] == '-',
		n.digits <= maxAccount && mentions(label, "account", "acct", "routing", "iban", "sort code", "passport"):
		return kindAccount
	}
	return ""
}

// card reports whether the number is a payment card's. One id in ten passes the
// checksum by chance, so the issuer's prefix must fit too.
func (n number) card(text, label string) bool {
	if n.digits < minCard || n.digits > maxCard || !digit.has(text[0]) {
		return false
	}
	if mentions(label, "card") || n.shape == 4444 && text[4] == '-' && text[0] >= '3' && text[0] <= '6' {
		return true
	}
	issued := n.digits == 16 && (text[0] >= '4' && text[0] <= '6' || text[:2] == "35" || text[:2] >= "22" && text[:2] <= "27") ||
		(n.digits == 14 || n.digits == 15) && text[0] == '3'
	return issued && (n.groups == 1 || n.shape == 4444 || n.shape/10 == 46) && luhn(text)
}

func (n number) phone(text, label string) bool {
	switch {
	case text[0] == '+':
		return n.groups > 1 || n.digits >= 10
	case n.shape == 334 || n.shape == 1334:
		return strings.ContainsAny(text, "-.)")
	case text[0] == '0' && text[1] != '0' && n.groups > 1 && n.digits >= 10 && n.digits <= 11 && !joiner.any(text):
		return true
	}
	return mentions(label, "phone", "mobile", "tel:", "tel.", "fax", "whatsapp", "call ")
}

func luhn(text string) bool {
	sum, double := 0, false
	for i := len(text) - 1; i >= 0; i-- {
		if !digit.has(text[i]) {
			continue
		}
		d := int(text[i] - '0')
		if double {
			d = d*2%10 + d/5
		}
		sum += d
		double = !double
	}
	return sum%10 == 0
}
