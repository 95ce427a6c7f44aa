package facts

import (
	"strings"
)

// A source is a file of code, read a line at a time.
type source struct {
	*reader
	format Format
	// text is this line, above the one before it, and rest all that follows.
	text, above, rest string
	// opener is the line that opened the call whose first argument has just been read.
	opener string
	// commented is set while the lines above are a comment, and perhaps attributes.
	commented bool
	// private is set once the file offers no more symbols: a Go program, Rust's tests.
	private bool
	// section is the table of a manifest, or the open attribute or type of clap, that the line is in.
	section string
	// commands is set inside an enum of clap's subcommands, and under a decorator that makes a command.
	commands bool
}

func readCode(r *reader, format Format, text string) {
	if format == PackageJSON {
		readPackage(r, text)
	}
	if format == Text || format == PackageJSON {
		r.scan(text)
		return
	}
	s := source{reader: r, format: format, rest: text}
	for s.rest != "" {
		var raw string
		raw, s.rest, _ = strings.Cut(s.rest, "\n")
		r.line++
		line := strings.TrimSpace(raw)
		if s.isComment(line) {
			s.commented = true
			if _, quoted, ok := strings.Cut(line, "`"); ok {
				r.scan(leadingName(quoted)) // a name that a macro puts together shows only here
			}
			continue
		}
		s.above, s.text = s.text, line
		r.scan(line)
		if line != "" && len(line) <= maxLine {
			if name := declared(line); name != "" {
				r.word(Declared(name))
			}
			s.offers(line, raw[0] == line[0])
		}
		s.commented = s.commented && hasAnyPrefix(line, "#[", "@")
	}
}

func (s *source) isComment(line string) bool {
	switch {
	case line == "" || s.format < Go:
		return false
	case s.format == Python:
		return line[0] == '#'
	}
	return line[0] <= '/' && hasAnyPrefix(line, "//", "/*", "* ", "*/")
}

// declared returns the name that a line of most languages declares, or "": the
// one after keywords such as func, or a field, key or method that opens the line.
func declared(line string) string {
	for keyword := false; ; keyword = true {
		name := leadingName(line)
		rest := line[len(name):]
		switch name {
		case "":
			return ""
		case "if", "for", "return", "import", "from", "use", "case", "else", "await":
			return ""
		case "self", "this":
			if line = strings.TrimPrefix(rest, "."); !strings.HasPrefix(line[len(leadingName(line)):], " =") {
				return ""
			}
			continue
		case "func", "pub":
			if hasAnyPrefix(rest, " (", "(") { // a receiver, or how public it is
				_, rest, _ = strings.Cut(rest, ")")
			}
			fallthrough
		case "def", "fn", "function", "class", "type", "struct", "enum", "trait", "interface", "mod", "const", "let", "var", "static", "mut",
			"export", "default", "async", "abstract", "public", "private", "protected", "readonly", "override", "unsafe", "get", "message", "rpc":
			if strings.HasPrefix(rest, " ") {
				line = rest[1:]
				continue
			}
		}
		if keyword || rest == "" || hasAnyPrefix(rest, " ", ": ", "?:") || rest[0] == '(' && strings.HasSuffix(rest, " {") {
			return name
		}
		return ""
	}
}

func (s *source) offers(line string, top bool) {
	switch s.format {
	case Ignore:
		if line[0] != '#' && line[0] != '!' {
			s.add(Item{Kind: Path, Name: line})
		}
	case Makefile:
		s.target(line, top)
	case Manifest:
		s.manifest(line)
	case Rust:
		s.clap(line)
		fallthrough
	case Go, Python, JavaScript:
		if top {
			s.declaration(line)
		}
		if s.literals(line); s.format == Python {
			s.decorated(line)
		}
	}
}

// declaration offers the public symbol that a line at the top level declares.
func (s *source) declaration(line string) {
	var rest string
	var ok bool
	documented := s.commented
	switch s.format {
	case Go:
		if line == "package main" {
			s.private = true
		} else if s.private && strings.HasPrefix(line, "func main()") {
			s.add(Item{Kind: Program})
		}
		rest, ok = cutAny(line, "func ", "type ")
		ok = ok && isUpper(rest[0])
	case Python:
		if rest, ok = cutAny(line, "def ", "async def ", "class "); ok {
			documented = s.above == "@overload" || s.hasDocstring(line)
		}
	case JavaScript:
		rest, ok = cutAny(line, "export function ", "export async function ", "export class ", "export abstract class ", "export const ", "export enum ")
	case Rust:
		s.private = s.private || line == "mod tests {"
		rest, ok = cutAny(line, "pub fn ", "pub async fn ", "pub struct ", "pub enum ", "pub trait ")
	}
	if name := leadingName(rest); ok && !s.private && isName(name) && name[0] != '_' {
		s.add(Item{Kind: Symbol, Name: name, Firm: documented})
	}
}

func (s *source) hasDocstring(line string) bool {
	body := s.rest[:min(len(s.rest), maxLine)]
	for !strings.HasSuffix(line, ":") && body != "" {
		line, body, _ = strings.Cut(body, "\n")
		line, _, _ = strings.Cut(line, "#")
		line = strings.TrimSpace(line)
	}
	return hasAnyPrefix(strings.TrimSpace(body), `"`, `'`, `r"`)
}
