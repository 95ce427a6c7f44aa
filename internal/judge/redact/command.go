package redact

import (
	"iter"
	"strings"
)

// An argument is one word of a command, without the quotes around it.
type argument struct {
	start, end int
	quoted     bool
	// after is where the command goes on.
	after int
}

// maxArguments is how many arguments are read after a word that announces a secret.
const maxArguments = 8

// arguments yields the words from i to the end of a command. The command may
// itself stand in quotes, as in a script, in JSON or after ssh.
func arguments(s string, i int) iter.Seq[argument] {
	return func(yield func(argument) bool) {
		for range maxArguments {
			a := argumentAt(s, i)
			if i = a.after; a.end == a.start && !a.quoted || !yield(a) {
				return
			}
		}
	}
}

// argumentAt reads the word after the blanks at i. It is empty if there is none.
func argumentAt(s string, i int) argument {
	start := skipBlanks(s, i)
	if start == i {
		return argument{start: i, end: i, after: i}
	}
	return wordAt(s, start)
}

func wordAt(s string, start int) argument {
	start = min(start, len(s))
	if c := at(s, start); (c == '\\' || c == '$') && quote.has(at(s, start+1)) {
		start++
	}
	if quote.has(at(s, start)) {
		if at(s, start+1) == s[start] {
			return argument{start + 1, start + 1, true, start + 2}
		}
		end := start + 1
		if end < len(s) {
			end = closingQuote(s, end)
		}
		if end == start+1 {
			return argument{start: start, end: start, after: start}
		}
		return argument{start + 1, end, true, quote.until(s, end) + 1}
	}
	end := (blank | quote | stop).until(s, start)
	if n := strings.Index(s[start:end], "&&"); n >= 0 {
		end = start + n
	}
	return argument{start: start, end: end, after: end}
}

// skipBlanks also skips the end of a line that a backslash continues.
func skipBlanks(s string, i int) int {
	i = blank.after(s, i)
	for _, continued := range []string{"\\\n", "\\\r\n"} {
		if i < len(s) && strings.HasPrefix(s[i:], continued) {
			return blank.after(s, i+len(continued))
		}
	}
	return i
}

func (a argument) text(s string) string { return s[a.start:a.end] }

func (a argument) isFlag(s string) bool { return !a.quoted && at(s, a.start) == '-' }

// password adds the argument, which stands where a password belongs. A manual has
// plain words in the same place, so one counts only in quotes or for storage.
func (f *finder) password(a argument) {
	value := a.text(f.text)
	plain := (letter | joiner | dot).all(value) && !random(value)
	if hintPassword.holds(value, true) && !fileName(value) && (!plain || a.quoted || f.forStorage && !commonWord(value)) {
		f.add(Span{a.start, a.end, hintPassword.kind()})
	}
}

// A verb is a word of a command after which an operand is a secret.
type verb struct {
	// operand counts from 1, and leaves out flags.
	operand int
	// commands are the words of which one must come before, if any.
	commands []string
}

// verbsOf returns the uses of a word that lead to a secret.
func verbsOf(word string) []verb {
	switch word {
	case "AUTH", "auth":
		return authVerbs
	case "login", "unseal":
		return loginVerbs
	case "set":
		return setVerbs
	case "add_user", "change_password", "authenticate_user", "wpa_passphrase":
		return secondOperand
	case "add-authtoken", "ConvertTo-SecureString", "mkpasswd", "hash-password", "createHash":
		return firstOperand
	case "passwd":
		return passwdVerbs
	case "user":
		return userVerbs
	case "config":
		return configVerbs
	case "htpasswd":
		return htpasswdVerbs
	}
	return nil
}

var (
	firstOperand  = []verb{{operand: 1}}
	secondOperand = []verb{{operand: 2}}
	authVerbs     = []verb{{1, []string{"redis", "valkey", "snyk "}}, {2, []string{"redis", "valkey"}}}
	loginVerbs    = []verb{{1, []string{"vault ", "bao ", "cargo "}}, {2, []string{"bw "}}}
	setVerbs      = []verb{{2, []string{"secret ", "secrets "}}, {4, []string{"mc alias "}}}
	passwdVerbs   = []verb{{1, []string{"openssl "}}}
	userVerbs     = []verb{{2, []string{"net "}}}
	configVerbs   = []verb{{3, []string{"poetry "}}}
	htpasswdVerbs = []verb{{operand: 2}, {operand: 3}}
)

// operands finds the secret that is the last operand after the word text[start:end].
func (f *finder) operands(start, end int) {
	s := f.text
	for _, v := range verbsOf(s[start:end]) {
		if v.commands != nil && !follows(s, start, v.commands...) {
			continue
		}
		var last argument
		n := 0
		for a := range arguments(s, end) {
			if !a.isFlag(s) && s[a.start:min(a.end, a.start+4)] != "/add" {
				last, n = a, n+1
			} else if n > 0 {
				break
			}
		}
		// Only with -b does htpasswd take a password, and with -n it takes no file.
		if s[start:end] == "htpasswd" {
			if options := argumentAt(s, end).text(s); !strings.Contains(options, "b") || strings.Contains(options, "n") != (v.operand == 2) {
				continue
			}
		}
		if n == v.operand && !assigns(last.text(s)) {
			f.password(last)
		}
	}
	if oneOf(s[start:end], "set", "put", "patch", "write") && follows(s, start, "secret ", "secrets ", "vault ") {
		f.pairs(end)
	}
}

// pairs finds the values among NAME=value arguments, whatever their names.
func (f *finder) pairs(i int) {
	for a := range arguments(f.text, i) {
		if n := strings.IndexByte(a.text(f.text), '='); n > 0 && !a.isFlag(f.text) {
			f.generated(wordAt(f.text, a.start+n+1))
		}
	}
}

// generated adds the argument if it is more than a word or a number.
func (f *finder) generated(a argument) {
	if value := a.text(f.text); mixed(value) || random(value) {
		f.password(a)
	}
}

// setting finds the value that a command such as "config set NAME VALUE", or a
// file of settings, gives to the name text[start:end].
func (f *finder) setting(start, end int, h hint) {
	s := f.text
	a := argumentAt(s, quote.after(s, end))
	if a.isFlag(s) || a.start == a.end {
		return
	}
	value := a.text(s)
	if strings.IndexByte(",:=", value[0]) >= 0 || !a.quoted && code(value) && !mixed(value) {
		return
	}
	switch rest := argumentAt(s, a.after); {
	case follows(s, start, "set ", "SET ", "setx ", "setenv ", "config ", "ENV ", "mysqladmin ", "nmcli ", "machine ", "defaults write "):
		if h == hintPassword && (rest.start == rest.end || rest.isFlag(s)) {
			f.password(a)
		} else if hintKey.holds(value, true) && !fileName(value) {
			f.add(Span{a.start, a.end, h.kind()})
		}
	case rest.start == rest.end && startsLine(s, start) && !upper.any(s[start:end]) && random(value) && (h == hintPassword || !hexadecimal(value)) && !code(value):
		f.password(a)
	}
}

func startsLine(s string, i int) bool {
	i = blank.before(s, i)
	return i == 0 || s[i-1] == '\n'
}

// secretReaders are the marks of a command that reads a secret from its input.
var secretReaders = []string{
	"password-stdin", "-stdin", "with-token", "passphrase", "passwd", "sudo -S", "sudo -kS", "sudo -Sk", " su ", " signin", " auth:", "-secret ", "kinit", "cryptsetup", " login", " auth ",
	"secret set", "secret put", "secret create", "secrets ", "secret-tool", "env add", "variable set", "pass insert", "keyring set", "vault ",
}

// readsSecret reports whether a command is one of secretReaders.
func readsSecret(command string) bool {
	for _, mark := range secretReaders {
		if n := strings.Index(command, mark); n >= 0 && !strings.Contains(command[:n+1], "grep ") {
			return true
		}
	}
	return false
}

// restOfLine returns the pipeline from i on.
func restOfLine(s string, i int) string {
	rest := s[i:min(len(s), i+maxCommand)]
	for n := range len(rest) {
		if c := rest[n]; c == ';' || c == '&' || c == '\n' && !continues(rest[:n]) {
			return rest[:n]
		}
	}
	return rest
}

// continues reports whether a command goes on after a line that ends like this one.
func continues(line string) bool {
	line = strings.TrimRight(line, " \t\r")
	return strings.HasSuffix(line, "|") || strings.HasSuffix(line, `\`)
}

// oracleLogin finds the password in the user/password@database that follows i.
func (f *finder) oracleLogin(i int) {
	for a := range arguments(f.text, i) {
		login, _, _ := strings.Cut(a.text(f.text), "@")
		if user, password, ok := strings.Cut(login, "/"); ok && !a.isFlag(f.text) {
			if user != "" && !fileName(password) {
				f.add(userPassword(user, password, a.start))
			}
			return
		}
	}
}

// echoed finds what the echo or printf that ends at i hands to a reader of secrets.
func (f *finder) echoed(i int) {
	s, end := f.text, i
	for a := range arguments(s, i) {
		end = a.after
	}
	end = skipBlanks(s, end)
	if end >= len(s) {
		return
	}
	rest := restOfLine(s, end)
	piped := strings.HasPrefix(rest, "|") && !strings.HasPrefix(rest, "||") && readsSecret(rest)
	saved := strings.HasPrefix(rest, ">") && mentions(rest, "pass", "token", "secret", "key")
	for a := range arguments(s, i) {
		switch value := a.text(s); {
		case a.isFlag(s), assigns(value), blank.any(value):
		case piped:
			f.password(a)
		case saved:
			f.generated(a)
		}
	}
}

// hereDocuments finds what "<<" and "<<<" hand to a reader of secrets.
func (f *finder) hereDocuments() {
	const maxLines = 4
	s := f.text
	for i := next(s, 0, '<'); i >= 0; i = next(s, i+1, '<') {
		if at(s, i+1) != '<' || at(s, i-1) == '<' || !readsSecret(commandBefore(s, i)) && !readsSecret(restOfLine(s, i)) {
			continue
		}
		if at(s, i+2) == '<' {
			f.password(wordAt(s, blank.after(s, i+len("<<<"))))
			continue
		}
		delimiter := wordAt(s, (blank|joiner).after(s, i+len("<<"))).text(s)
		for range maxLines {
			if i = next(s, i, '\n') + 1; i == 0 {
				return
			}
			line := wordAt(s, blank.after(s, i))
			if line.text(s) == delimiter {
				break
			}
			if argumentAt(s, line.after).text(s) == "" {
				f.password(line)
			}
		}
	}
}
