package facts

import (
	"net/url"
	"path"
	"strings"
)

// links claims the files that a line links to.
func (d *doc) links(line string) {
	if label, target, ok := strings.Cut(line, "]: "); ok && strings.HasPrefix(label, "[") && !strings.HasPrefix(label, "[^") {
		d.link(strings.TrimSpace(target))
	}
	code := true
	for text := range strings.SplitSeq(line, "`") {
		if code = !code; code {
			continue
		}
		for _, opener := range []string{"](", `src="`, `href="`} {
			for _, rest, ok := strings.Cut(text, opener); ok; _, rest, ok = strings.Cut(rest, opener) {
				if end := strings.IndexAny(rest, `()"`); end > 0 && rest[end] != '(' {
					d.link(strings.TrimSpace(rest[:end]))
				}
			}
		}
	}
}

func (d *doc) link(target string) {
	u, err := url.Parse(target)
	if err != nil || !isPath(u.Path) || strings.HasPrefix(u.Path, "www.") {
		return
	}
	if u.Scheme == "" && u.Host == "" {
		d.claim(Item{Kind: Link, Name: u.Path})
	}
	// A forge's address of a file on the main branch: /OWNER/REPOSITORY/blob/BRANCH/PATH.
	if parts := strings.SplitN(u.Path, "/", 6); u.Host != "" && len(parts) == 6 && (parts[3] == "blob" || parts[3] == "tree") && (parts[4] == "main" || parts[4] == "master") {
		d.claim(Item{Kind: Link, Name: parts[5], Owner: parts[2]})
	}
}

func isPath(s string) bool {
	for i := range len(s) {
		if fold[s[i]] == 0 && s[i] != '/' && s[i] != '.' {
			return false
		}
	}
	return strings.Trim(s, "./") != "" && s[0] != '-'
}

// inline claims what a line has in backquotes. A block that opens with a name defines it.
func (d *doc) inline(line string, opens bool) {
	if !strings.Contains(line, "`") || d.disowned {
		return
	}
	parts := strings.Split(strings.ReplaceAll(line, "``", "`"), "`")
	for i := 1; i < len(parts)-1; i += 2 {
		opens = opens && strings.Trim(parts[i-1], " *|,/") == ""
		if strings.HasSuffix(parts[i-1], "[") && strings.HasPrefix(parts[i+1], "](#") || strings.HasPrefix(parts[i+1], "_") ||
			strings.HasSuffix(parts[i-1], ":ref:") || strings.HasSuffix(parts[i-1], ":doc:") {
			continue // a label
		}
		if doubts(sentenceAround(parts[i-1], parts[i+1])) {
			continue
		}
		if d.span(strings.TrimSpace(parts[i]), opens); isName(parts[i]) && hasAnyPrefix(parts[i+1], " command", " subcommand") {
			d.claim(Item{Kind: Command, Name: parts[i]})
		}
	}
}

// sentenceAround returns the words on either side of a span up to the full stops, in lower case.
func sentenceAround(before, after string) string {
	after, _, _ = strings.Cut(after, ". ")
	return strings.ToLower(before[strings.LastIndex(before, ". ")+1:] + " " + after)
}

// span claims what a piece of code in a sentence names.
func (d *doc) span(text string, defines bool) {
	head, _, called := strings.Cut(text, "(")
	head, _, _ = strings.Cut(head, "=")
	head = strings.TrimSpace(strings.TrimLeft(head, "$@~"))
	switch {
	case head == "", text[0] == '$' && isLower(head[0]) && isName(head): // or a variable of the reader's shell
	case text[0] == '-':
		d.flags("", strings.Fields(text), defines)
	case strings.Contains(head, " "):
		d.shell(text)
	case IsVariable(head):
		d.claim(Item{Kind: Setting, Name: head, Firm: defines})
	case isPath(text) && (strings.Contains(text, "/") || isFileName(text)):
		d.claim(Item{Kind: Path, Name: text, Firm: !d.supposed})
	default:
		parts := strings.Split(strings.Trim(strings.ReplaceAll(head, "::", "."), ".:"), ".")
		name, owner := parts[len(parts)-1], ""
		if len(parts) > 1 {
			owner = parts[0]
		}
		if !isName(name) || owner != "" && !isName(owner) {
			return
		}
		if hyphenated := strings.Contains(name, "-"); hyphenated && owner != "" || defines && !called && !isUpper(name[0]) {
			d.claim(Item{Kind: Setting, Name: name, Owner: owner, Firm: defines})
		} else if !hyphenated && (owner != "" || IsCompound(name)) {
			d.claim(Item{Kind: Symbol, Name: name, Owner: owner})
		}
	}
}

func isFileName(name string) bool {
	switch path.Ext(name) {
	case ".json", ".yaml", ".yml", ".toml", ".txt", ".html", ".css", ".cfg", ".ini", ".lock", ".mod", ".log", ".db", ".exe", ".conf", ".env", ".xml", ".sql", ".com", ".io", ".dev":
		return true
	}
	return FormatOf(name) != Text
}

// flags claims the long flags among a program's arguments.
func (d *doc) flags(program string, args []string, defines bool) {
	for _, arg := range args {
		flag := leadingName(strings.TrimLeft(arg, "["))
		name := strings.TrimLeft(flag, "-")
		if arg == "--" {
			return
		}
		if _, section, _ := strings.Cut(arg, flag+"."); isName(leadingName(section)) {
			continue // code puts a dotted flag together from parts
		}
		if long := strings.HasPrefix(flag, "--"); flag != name && isName(name) && !strings.HasSuffix(name, "-") && (long && len(name) > 1 || len(name) > 4 && strings.ToLower(name) == name) {
			d.claim(Item{Kind: Flag, Name: flag, Owner: program, Firm: defines && long})
		}
	}
}
