package redact

import (
	"slices"
	"strings"
	"sync"
)

// maxRemembered is how many secrets a Memory holds.
const maxRemembered = 64

// A Memory masks the latest secrets that it has seen also where nothing announces
// them: a password from the person's message, say, in a later command. The zero
// Memory is ready for concurrent use. It must never be stored.
type Memory struct {
	mu      sync.Mutex
	secrets []string // oldest first; replaced, never changed
}

// Text is [Text], and also masks the secrets of earlier texts.
func (m *Memory) Text(s string) string {
	found := find(s, true)
	known := m.learn(s, found)
	// A path is kept to find its file again, even if a password repeats a part of it.
	if !strings.HasPrefix(s, "/") || blank.any(s) {
		for _, secret := range known {
			found = occurrences(s, secret, found)
		}
	}
	return personal(mask(s, merge(found)))
}

// learn adds the secrets that no ordinary text would hold by chance, and returns all.
func (m *Memory) learn(s string, found []Span) []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, span := range found[:min(len(found), maxRemembered)] {
		secret := s[span.Start:span.End]
		if user := letter.after(secret, 0); at(secret, user) == ':' {
			secret = secret[user+1:]
		}
		// Stores of secrets also hold settings, such as a region, which later commands name.
		if (lower | digit | joiner | dot | padding).all(secret) && !alnum.all(secret) && !random(secret) && !mentions(commandBefore(s, span.Start), "pass", "pw") {
			continue
		}
		if len(secret) >= minPassword && (mixed(secret) || random(secret) || hasSymbol(secret)) && !slices.Contains(m.secrets, secret) {
			m.secrets = slices.Concat(m.secrets[max(0, len(m.secrets)+1-maxRemembered):], []string{strings.Clone(secret)})
		}
	}
	return m.secrets
}

func occurrences(s, secret string, found []Span) []Span {
	for i := 0; ; {
		n := strings.Index(s[i:], secret)
		if n < 0 {
			return found
		}
		found = append(found, Span{i + n, i + n + len(secret), hintKey.kind()})
		i += n + len(secret)
	}
}
