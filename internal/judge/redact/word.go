package redact

// endings marks the last three bytes of each word that can announce a secret. Most
// of a text is passed over by this test alone.
var endings = func() (marked [1 << 15]bool) {
	for _, announcer := range []string{
		"password", "passwd", "passphrase", "pass", "psk", "token", "secret", "key", "auth", "credential", "credentials", "pat", "cookie", "identified",
		"echo", "printf", "yes", "Bearer", "login", "unseal", "set", "put", "patch", "write", "user", "hash", "string",
		"config", "sqlplus", "sqlldr", "expdp", "impdp",
	} {
		marked[pair(announcer, len(announcer)-3)<<5|int(announcer[len(announcer)-1]&31)] = true
	}
	return marked
}()

// words finds the secrets that a word of a command, of SQL or of a header announces.
func (f *finder) words() {
	s := f.text
	ending := uint(0)
	for end := 1; end < len(s); end++ {
		if ending = (ending<<5 | uint(s[end-1]&31)) % uint(len(endings)); !endings[ending] || word.has(s[end]) || !letter.has(s[end-1]) {
			continue
		}
		start := word.before(s, end)
		if escaped(s, start) {
			start++
		}
		if n := end - start; n >= len("set") && n <= maxName {
			end = max(end, f.word(start, end))
		}
	}
}

// word reads what follows text[start:end], and returns how far nothing is left to find.
func (f *finder) word(start, end int) int {
	s, name := f.text, f.text[start:end]
	switch {
	case oneOf(name[max(0, len(name)-len("cookie")):], "cookie"):
		return f.cookieHeader(start, end)
	case name[0] == '-':
		return end
	case oneOf(name, "password"), name == "SECRET", oneOf(name, "key", "rekey") && oneOf(wordBefore(s, start), "pragma"):
		f.sqlPassword(start, end)
	case oneOf(name, "identified"):
		f.identifiedBy(start, end)
	}
	h := hintOf(name)
	if h != noHint {
		if span := listed(s, start, end, h); span.End > end {
			f.add(span)
			return span.End
		}
	}
	if !blank.has(s[end]) && (!quote.has(s[end]) || !blank.has(at(s, end+1))) {
		return end
	}
	switch name {
	case "echo", "printf", "yes":
		f.echoed(end)
	case "sqlplus", "sqlldr", "expdp", "impdp":
		f.oracleLogin(end)
	case "Bearer":
		from := blank.after(s, end)
		if to := (base64 | dot).after(s, from); scrambled(s[from:to]) {
			f.add(judged(s, from, to, hintKey, true))
		}
	default:
		f.operands(start, end)
		if h != noHint {
			f.setting(start, end, h)
		}
	}
	return end
}
