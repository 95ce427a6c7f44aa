package redact

import "strings"

// Kinds of secret that callers tell apart.
const (
	KindPassword   = "password"
	KindPrivateKey = "private key"
	KindWebToken   = "JSON web token"

	kindCredential = "credential"
	kindCookie     = "cookie"
)

// ByContext reports whether the secret was known by what stands around it, and
// not by a format of its own.
func (s Span) ByContext() bool {
	return s.Kind == KindPassword || s.Kind == kindCredential || s.Kind == kindCookie
}

// Generated reports whether a value is as long and as random as a program makes a key.
func Generated(value string) bool {
	const shortest = 16
	return len(value) >= shortest && random(value) && (!upper.any(value) && hexadecimal(value) || 2*inWords(value) < len(value))
}

// HardToGuess reports whether a password is more than a word that a default might be.
func HardToGuess(value string) bool {
	return len(value) >= minRun && (mixed(value) || hasSymbol(value)) && !mentions(value, "pass", "p@ss", "secret", "admin", "local", "dev", "postgres", "mysql", "root")
}

// MadeUp reports whether a value was plainly typed to stand in for a secret.
func MadeUp(value string) bool {
	// In a longer one, a short word turns up by chance.
	const longest = 200
	if value == "" || reference(value) || placeholder(value) {
		return true
	}
	if len(value) > longest {
		return false
	}
	body := value[strings.LastIndexByte(value, '_')+1:]
	if mentions(value, "fake", "dummy", "notreal", "not-real", "not_real", "insecure", "changeme", "deadbeef") || mentions(body, "test", "mock") {
		return true
	}
	// Typed ones count up or repeat, as in "123456", "a1b2c3" and "aaabbb".
	inOrder := 0
	for i := 2; i < len(value); i++ {
		if c := value[i] | 0x20; c == value[i-1]|0x20 || c == value[i-1]|0x20+1 || c == value[i-2]|0x20+1 {
			inOrder++
		}
	}
	return len(value) >= minKey && 20*inOrder > 11*len(value)
}
