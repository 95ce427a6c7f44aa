// Package redact finds secrets and personal data in text, and masks them.
//
// It takes time linear in the text, and allocates nothing unless something has
// the form of a secret. Masking keeps code editable: names, variable references,
// placeholders, hashes, ids and versions stay as they are, and no marker is
// itself taken for a secret.
package redact

import (
	"cmp"
	"slices"
	"strings"
)

// A Span is where a secret lies: text[Start:End].
type Span struct {
	Start, End int
	// Kind names the secret for a person, such as "GitHub token".
	Kind string
}

// Kinds of personal data, each of which is also the word in its marker.
const (
	kindEmail   = "email"
	kindPhone   = "phone"
	kindCard    = "card"
	kindAccount = "account"
)

// Text masks text for storage. Secrets, e-mail addresses, phone numbers, and
// card and account numbers become [secret], [email], [phone], [card] and [account].
// No one works on stored text, so it also masks what is only likely to be a
// secret, such as the end of "the password is ...".
func Text(s string) string { return personal(mask(s, find(s, true))) }

func personal(s string) string { return mask(s, merge(numbers(s, ibans(s, emails(s, nil))))) }

// Secrets replaces each secret with [secret], and leaves personal data.
func Secrets(s string) string { return mask(s, FindSecrets(s)) }

// SecretsOf masks in s, which repeats some of a command's words, what is a secret in that command.
func SecretsOf(command, s string) string {
	var found []Span
	for _, span := range FindSecrets(command) {
		found = occurrences(s, command[span.Start:span.End], found)
	}
	return mask(s, merge(found))
}

// HasSecret reports whether s holds a secret.
func HasSecret(s string) bool { return len(FindSecrets(s)) > 0 }

// FindSecrets returns the secrets in s, in order and without overlap.
func FindSecrets(s string) []Span { return find(s, false) }

// A finder collects the secrets in one text.
type finder struct {
	text  string
	found []Span
	// forStorage also takes what is only likely to be a secret.
	forStorage bool
}

func find(s string, forStorage bool) []Span {
	found := findAsWritten(s, forStorage)
	if forStorage {
		found = merge(append(found, secretVariables(s)...))
	}
	return found
}

func findAsWritten(s string, forStorage bool) []Span {
	f := finder{text: s, forStorage: forStorage}
	f.found = assignments(s, gitleaks(s, privateKeys(s, tokens(s, nil))))
	f.flags()
	f.words()
	f.hereDocuments()
	if forStorage && !(base64 | dot).all(s) { // most fields of a record are one path or id
		f.prose()
	}
	return merge(f.found)
}

// add keeps a span that has a kind.
func (f *finder) add(span Span) {
	if span.Kind != "" {
		f.found = append(f.found, span)
	}
}

// merge sorts spans and joins those that overlap. Of two that start together
// the one found first gives the kind, so the most exact finder runs first.
func merge(spans []Span) []Span {
	slices.SortStableFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	merged := spans[:0]
	for _, span := range spans {
		if n := len(merged); n > 0 && span.Start < merged[n-1].End {
			merged[n-1].End = max(merged[n-1].End, span.End)
			continue
		}
		merged = append(merged, span)
	}
	return merged
}

func mask(s string, spans []Span) string {
	if len(spans) == 0 {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	done := 0
	for _, span := range spans {
		b.WriteString(s[done:span.Start])
		switch span.Kind {
		case kindEmail, kindPhone, kindCard, kindAccount:
			b.WriteString("[" + span.Kind + "]")
		default:
			b.WriteString("[secret]")
		}
		done = span.End
	}
	b.WriteString(s[done:])
	return b.String()
}
