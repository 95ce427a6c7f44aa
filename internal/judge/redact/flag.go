package redact

import "strings"

// secretFlags take a secret though their names do not say so. Each is listed with
// the commands that must come before it: most programs mean something else by -p.
var secretFlags = []struct {
	flag     string
	attached bool // the value must follow without a space
	commands []string
}{
	{"-p", true, []string{"mysql", "mariadb", "7z ", "unrar "}},
	{"-p", false, []string{"sshpass", " login ", "mongo", "cqlsh", "cypher-shell", "-keychain ", "useradd ", "usermod "}},
	{"-P", false, []string{"sqlcmd", "zip ", "bcp ", "ssh-keygen", "_pub ", "_sub ", "ipmitool", "security import"}},
	{"-N", false, []string{"ssh-keygen"}},
	{"-a", false, []string{"redis-cli", "valkey-cli"}},
	{"-w", false, []string{"ldap", "-password "}},
	{"-k", false, []string{"openssl ", "nuget push", "gem push"}},
	{"-b", false, []string{"secret set"}},
	{"--body", false, []string{"secret set"}},
	{"--value", false, []string{"secret", "SecureString", "PASSWORD", "password", "TOKEN", "SECRET", "_KEY"}},
	{"--secret-string", false, []string{""}},
	{"--pass", false, []string{""}},
	{"--pw", false, []string{""}},
}

// maxCommand is how far before a flag its command is looked for.
const maxCommand = 160

// flags finds secrets given as the word after a flag.
func (f *finder) flags() {
	s := f.text
	for i := next(s, 1, '-'); i >= 0; i = next(s, i+1, '-') {
		if blank.has(s[i-1]) {
			i = max(i, f.flag(i)-1)
		}
	}
}

// flag reads the flag at i, and returns how far it has read.
func (f *finder) flag(i int) int {
	s := f.text
	end := word.after(s, i)
	flag, from := s[i:end], skipBlanks(s, end)
	if at(s, end) == '=' {
		from = end + 1
	}
	switch {
	case flag == "-u", flag == "-U", flag == "-a", flag == "--user", flag == "--proxy-user", flag == "--auth", flag == "--creds":
		if follows(s, i, "curl ", "http ", "https ", "xh ", "lftp ", "smbclient ", "rpcclient ", "skopeo ", "podman ", "etcdctl ") {
			f.userAndPassword(wordAt(s, from))
			return end
		}
	case flag == "-p" && from > end && follows(s, i, " -u ", " --user ", " --username "):
		if a := wordAt(s, from); !port(a.text(s)) {
			f.generated(a)
		}
	case flag == "-t" && follows(s, i, " auth ", " login "):
		f.add(value(s, from, hintKey, false))
	case flag == "-b" && follows(s, i, "curl "):
		f.cookies(from)
	case flag == "--from-literal" && follows(s, i, " secret "):
		f.generated(wordAt(s, (word|dot).after(s, quote.after(s, from))+1))
	case strings.HasPrefix(flag, "-pass") && strings.HasPrefix(s[quote.after(s, from):], "pass:"):
		f.password(wordAt(s, quote.after(s, from)+len("pass:")))
		return end
	}
	if h := hintOf(flag); h != noHint && from > end && s[end] != '=' {
		// In help texts and prose a flag is followed by plain words.
		span := value(s, from, h, false)
		if f.add(span); f.forStorage && h == hintPassword && flag[1] == '-' && !follows(s, i, "the ", "The ") {
			f.password(wordAt(s, from))
		}
		return max(end, span.End)
	}
	for _, known := range secretFlags {
		short := len(known.flag) == len("-p")
		if !strings.HasPrefix(flag, known.flag) || !short && flag != known.flag || known.attached && from > end && flag == known.flag || !follows(s, i, known.commands...) {
			continue
		}
		start := from
		if flag != known.flag {
			start = i + len(known.flag)
		}
		if span := value(s, start, hintPassword, true); span.Kind != "" && !port(s[span.Start:span.End]) {
			f.add(span)
			return span.End
		}
	}
	return end
}

// userAndPassword reads "user:password", which some programs write with % or a comma.
func (f *finder) userAndPassword(a argument) {
	s := f.text
	if !a.quoted && at(s, a.end) == ',' {
		a.end = wordAt(s, a.end+1).end
	}
	if n := strings.IndexAny(a.text(s), ":%,"); n >= 0 {
		user, password := s[a.start:a.start+n], s[a.start+n+1:a.end]
		// Some services take a key as the user's name, with no password.
		if password == "" && random(user) {
			f.add(judged(s, a.start, a.start+n, hintKey, true))
		}
		f.add(userPassword(user, password, a.start))
	}
}

// commandBefore returns the part of a command that reaches to i.
func commandBefore(s string, i int) string {
	start := i
	for start > max(0, i-maxCommand) {
		c := s[start-1]
		continued := c == '\n' && (at(s, start-2) == '\\' || at(s, start-2) == '\r' && at(s, start-3) == '\\')
		if c == ';' || c == '|' || c == '&' || c == '\n' && !continued {
			break
		}
		start--
	}
	return s[start:i]
}

// follows reports whether one of the words is in the command that reaches to i.
func follows(s string, i int, words ...string) bool {
	command := commandBefore(s, i)
	for _, w := range words {
		if strings.Contains(command, w) {
			return true
		}
	}
	return false
}

// port reports whether value maps ports, as in "docker run --name mongo -p 80:80".
func port(value string) bool {
	host, _, ok := strings.Cut(value, ":")
	return ok && (digit | dot).all(host)
}
