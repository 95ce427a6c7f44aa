package redact

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// How many words may lie between a secret and the word that announces it.
const (
	wordsAfter  = 12
	wordsBefore = 6
)

// prose finds the secrets that stand near a word such as "password" or "key", in a
// sentence or in a command that no other finder knows. What is unmistakably a
// secret may stand anywhere near. What could be a hash, an id or a name counts
// only where the sentence points at it, as after "is".
func (f *finder) prose() {
	var (
		recent   [wordsBefore]argument
		h        hint
		left     int  // how many more words h applies to
		vague    bool // h comes from a word with other meanings, or from an earlier sentence
		previous string
		pointed  bool
	)
	s := f.text
	for i, n := 0, 0; i < len(s); n++ {
		a := proseWord(s, i)
		gap, text := s[i:a.start], a.text(s)
		if i = a.after; text == "" {
			continue
		}
		if !pointed && endsSentence(gap) {
			left, vague, recent = min(left, wordsBefore), true, [wordsBefore]argument{}
		}
		announces := announced(text)
		if oneOf(text, "code") && oneOf(previous, "access", "recovery", "verification", "unlock") {
			announces = hintPassword
		}
		switch {
		case labelsID(previous), at(s, a.after) == '(':
			a = argument{}
		case left > 0 && announces == noHint && (unmistakable(text) || (pointed || a.quoted && !vague) && h.fits(s, a, previous)) && !placeholder(text):
			f.add(Span{a.start, a.end, h.kind()})
		}
		if left--; announces != noHint {
			if left <= 0 || vague || announces == hintPassword {
				h, vague = announces, oneOf(text, "pass", "login", "logins", "pin", "pwd")
			}
			left = wordsAfter
			f.namedAfterwards(recent[:], n, announces, vague)
		}
		recent[n%wordsBefore], previous = a, text
		pointed = left > 0 && (announces != noHint || points(text, vague) || at(s, a.after) == ':')
	}
}

// namedAfterwards reads the words before the n-th, as in "use X as the password".
func (f *finder) namedAfterwards(recent []argument, n int, h hint, vague bool) {
	pointed := false
	for back := 1; back <= min(n, len(recent)); back++ {
		a := recent[(n-back)%len(recent)]
		text := a.text(f.text)
		if (unmistakable(text) || pointed && h.fits(f.text, a, "")) && !placeholder(text) {
			f.add(Span{a.start, a.end, h.kind()})
		}
		pointed = oneOf(text, "is", "as") || oneOf(text, "that") && pointed || oneOf(text, "for", "s") && h == hintPassword && !vague
	}
}

// proseWord reads the next word from i on, without the punctuation around it.
func proseWord(s string, i int) argument {
	for i < len(s) {
		r, size := utf8.DecodeRuneInString(s[i:])
		if !separates(r) && !strings.ContainsRune(":=*.?", r) && !escaped(s, i) {
			break
		}
		i += size
	}
	end, ascii := i, i < len(s) && s[i] < utf8.RuneSelf
	for end < len(s) {
		r, size := utf8.DecodeRuneInString(s[end:])
		// Chinese and Japanese put no blank between a word and a value.
		if separates(r) || ascii && r >= 0x3000 || end > i && at(s, end-1) >= utf8.RuneSelf && r < utf8.RuneSelf && ideographic(s[i:end]) {
			break
		}
		if (r == ':' || r == '=') && letter.has(at(s, end-1)) && announced(s[max(i, end-maxName):end]) != noHint {
			break
		}
		end += size
	}
	text := strings.TrimRight(s[i:end], ".:?*")
	return argument{i, i + len(text), quote.has(at(s, i-1)) && quote.has(at(s, i+len(text))), i + len(text)}
}

func separates(r rune) bool {
	if r < utf8.RuneSelf {
		return (blank | quote | stop).has(byte(r)) || r == '(' || r == ']'
	}
	return !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

func ideographic(text string) bool {
	r, _ := utf8.DecodeLastRuneInString(text)
	return r >= 0x3000
}

func endsSentence(gap string) bool { return strings.Contains(gap, "\n") || strings.Contains(gap, ". ") }

// announced returns what a word says of a value near it.
func announced(text string) hint {
	if len(text) > maxName {
		return noHint
	}
	switch {
	case text == "PASS":
		return noHint // a test's result
	case oneOf(text, "pw", "pwd", "pass", "passwords", "passcode", "pin", "psk", "creds", "credentials", "login", "logins", "otp",
		"passwort", "kennwort", "passe", "contraseña", "senha", "wachtwoord", "hasło", "lösenord"):
		return hintPassword
	case oneOf(text, "key", "keys", "tokens", "secrets", "bearer", "cookie", "cookies", "authenticate", "clave", "clé", "chave", "jeton"):
		return hintKey
	case !(word | dot).all(text):
		for _, foreign := range []string{"ароль", "密码", "密碼", "パスワード", "비밀번호", "密钥", "токен", "ключ", "chlüssel"} {
			if strings.Contains(text, foreign) {
				return hintPassword
			}
		}
		return hintOf(text[strings.LastIndexAny(text, "/:")+1:])
	case strings.HasSuffix(text, "asswort"):
		return hintPassword
	}
	if h := hintOf(text); h != noHint || letter.all(text) {
		return h
	}
	// The name of a setting or a header may have the telling word anywhere.
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '.' || r == '-' }) {
		switch {
		case oneOf(part, "basic", "password", "creds"):
			return hintPassword
		case oneOf(part, "token", "oauth", "auth", "secret", "session", "key") && !labelsID(text) && !mentions(text, "idempotency", "cache", "page", "public"):
			return hintKey
		}
	}
	return noHint
}

// points reports whether a value may follow this word.
func points(text string, vague bool) bool {
	return oneOf(text, "is", "s", "are", "/", "ist", "lautet", "es", "est", "é", "è") || !vague && oneOf(text, "was", "be", "to", "now", "use", "try", "with", "-")
}

// labelsID reports whether what follows this word names something, and opens nothing.
func labelsID(text string) bool {
	if len(text) > maxName {
		return false
	}
	_, last := lastWord(text)
	return oneOf(last, "id", "ids", "commit", "sha", "hash", "digest", "checksum", "fingerprint", "revision", "branch", "version", "user", "username", "name")
}

// unmistakable reports whether a word is generated, or made up to be hard to guess,
// and is no hash, address, path or name in code.
func unmistakable(text string) bool {
	const minGenerated = 12
	if len(text) < minRun || len(text) > maxValue || !lower.any(text) || !upper.any(text) || reference(text) || fileName(text) || !printable(text) {
		return false
	}
	if strings.ContainsAny(text, "!#$%^&*@") {
		return digit.any(text) && hasSymbol(text) && upper.has(text[0]) && !algorithm(text) || hasSymbol(text) && scrambled(text)
	}
	// Ids carry their type before an underscore.
	typed := at(text, lower.after(text, 0)) == '_'
	changes, _ := classChanges(text)
	return len(text) >= minGenerated && base64.all(text) && digit.any(text) && !typed && scrambled(text) &&
		4*changes >= min(len(text), 40) && !codeName(text)
}

// codeName reports whether a word is the name of a type or a constant, such as
// Ed25519PublicKey, which looks as random as a key.
func codeName(text string) bool {
	return algorithm(text) || strings.Contains(text, "Key") || assigns(text)
}

// hasSymbol reports whether a word has a symbol in it as passwords do, and code does not.
func hasSymbol(text string) bool {
	return alnum.has(text[0]) && strings.ContainsAny(text, "!#$%^&*@") && !strings.ContainsAny(text, ".[{=") && !strings.Contains(text, "@v") && !strings.Contains(text, "%2") && !strings.Contains(text, "%3")
}

// assigns reports whether a word is name=value.
func assigns(text string) bool { return strings.Contains(strings.TrimRight(text, "="), "=") }

// scrambled reports whether s is random, and more so than names in code that have
// numbers and capitals in them.
func scrambled(s string) bool { return random(s) && 5*inWords(s) < 2*len(s) }

// inWords counts the bytes of s that could be parts of words.
func inWords(s string) (n int) {
	for from, to := range lower.runs(s, 3) {
		if strings.ContainsAny(s[from:to], "aeiou") {
			n += to - from
		}
	}
	return n
}

func printable(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' })
}

// fits reports whether a word that a sentence points at is a secret.
func (h hint) fits(s string, a argument, previous string) bool {
	const minPIN, minHex = 4, 16
	text := a.text(s)
	switch {
	case len(text) < minPIN || len(text) > maxValue || reference(text) || fileName(text) || strings.ContainsAny(text, "[{"):
		return false
	case h != hintPassword:
		return len(text) >= minHex && base64.all(text) && random(text) && (scrambled(text) || !upper.any(text)) && !codeName(text)
	case digit.all(text):
		return previous == "is" || oneOf(previous, "pin", "passcode", "otp")
	case len(text) < minPassword || algorithm(text):
		return false
	case !(letter | joiner | dot).all(text):
		name := strings.Contains(text, "_") && previous != "is" || dot.any(text) || assigns(text) || !letter.has(text[0]) && !digit.has(text[0]) || strings.HasPrefix(text, "0x")
		return printable(text) && letter.any(text) && (mixed(text) && !name || hasSymbol(text[:len(text)-1])) || scrambled(text)
	}
	// A plain word is a password only as the last one of "the password is ...".
	rest := strings.TrimLeft(s[a.after:], "'\"` ")
	last := rest == "" || strings.IndexByte(".,;)\r\n", rest[0]) >= 0
	return previous == "is" && announcedJustBefore(s, a) && (a.quoted || last && !commonWord(text))
}

// announcedJustBefore reports whether "password is" comes right before the word.
func announcedJustBefore(s string, a argument) bool {
	before := strings.TrimSuffix(strings.TrimRight(s[:a.start], "'\"`:* "), "is")
	return oneOf(wordBefore(before, len(before)), "password", "passphrase", "passcode", "pw", "pwd")
}

func algorithm(text string) bool {
	return mentions(text, "sha-", "sha1", "sha2", "sha3", "sha5", "md5", "argon2", "pbkdf2", "base64", "base32", "utf8", "utf-", "latin", "oauth", "aes", "pkcs", "x509", "25519", "chacha", "withrsa", "rfc", "int32", "int64")
}

// commonWord reports whether a word describes a password, and so is not one.
func commonWord(text string) bool {
	for _, ending := range []string{"ed", "ing", "ble", "ive", "ent", "ory", "ly", "al", "ous", "ary", "ion"} {
		if strings.HasSuffix(text, ending) && !strings.Contains(text, "-") {
			return true
		}
	}
	return oneOf(text, "correct", "incorrect", "secure", "insecure", "unsafe", "unknown", "strong", "private", "public", "broken", "written", "forgotten",
		"chosen", "plaintext", "cleartext", "random", "simple", "complex", "unique", "somewhere", "elsewhere", "enough", "whatever", "options", "instead", "command", "before", "please")
}
