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
	// commented is set while the lines above are a comment, and perhaps attributes.
	commented bool
	// private is set once the file offers no more symbols: a Go program, Rust's tests.
	private bool
	// section is the table of a manifest, or the open attribute or type of clap, that the line is in.
	section string
	// commands is set inside an enum of clap's subcommands.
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
		s.literals(line)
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

// literals offers the flag, command or variable that a line's first string defines.
func (s *source) literals(line string) {
	if s.format == JavaScript {
		if _, rest, ok := strings.Cut(line, "process.env."); ok {
			s.variable(leadingName(rest))
		}
	}
	quote := strings.IndexByte(line, '"')
	if s.format == Python || s.format == JavaScript {
		if single := strings.IndexByte(line, '\''); single >= 0 && (quote < 0 || single < quote) {
			quote = single
		}
	}
	if quote < 0 {
		return
	}
	before, text := line[:quote], line[quote+1:]
	if before == "" && strings.HasSuffix(s.above, "(") {
		before = s.above
	}
	switch name, call := leadingName(text), calledBy(before); {
	case call == "Getenv", call == "LookupEnv", call == "getenv", call == "var", call == "var_os", strings.HasSuffix(before, "environ.get("), strings.HasSuffix(before, "environ["):
		s.variable(name)
	case call == "add_argument", call == "option", call == "Option", call == "requiredOption", call == "add_option":
		if _, long, ok := strings.Cut(text, "--"); ok && len(text)-len(long) < len(`-x", "--x`) {
			s.offer(Flag, "--", leadingName(long))
		}
	case call == "long", s.format == Go && definesGoFlag(before, call):
		s.offer(Flag, "--", name)
	case call == "add_parser", call == "command", s.format == Go && strings.TrimSpace(before) == "Use:":
		s.offer(Command, "", name)
	}
}

// calledBy returns the name of the function whose arguments a text ends in.
func calledBy(text string) string {
	end := strings.LastIndexByte(text, '(')
	if end < 0 {
		return ""
	}
	start := end
	for start > 0 && fold[text[start-1]] != 0 {
		start--
	}
	return text[start:end]
}

func definesGoFlag(before, call string) bool {
	return hasAnyPrefix(call, "String", "Bool", "Int", "Uint", "Float", "Duration", "Var", "Count") && containsAny(before, "lags().", "flag.", "lags.", "fs.", "lagSet.")
}

func (s *source) variable(name string) {
	if IsVariable(name) {
		s.add(Item{Kind: Setting, Name: name})
	}
}

// hiddenWithin is how many bytes below its name a flag or command may be marked as hidden.
const hiddenWithin = 200

func (s *source) offer(kind Kind, prefix, name string) {
	if len(name) > 1 && isName(name) && isLower(name[0]) {
		below := s.rest[:min(len(s.rest), hiddenWithin)]
		s.add(Item{Kind: kind, Name: prefix + name, Firm: containsAny(s.section+s.text+below, "Hidden", "hidden", "SUPPRESS", "hide(true", "hide = true", "eprecated")})
	}
}

// clap offers the flags and commands that clap derives from Rust's types.
func (s *source) clap(line string) {
	switch open := s.section != "" && !strings.HasSuffix(s.section, "]"); {
	case open && len(s.section) < maxLine, hasAnyPrefix(line, "#[arg(", "#[clap(", "#[structopt(", "#[command("):
		s.section += line
		return
	case strings.HasPrefix(line, "#["):
		s.commands = s.commands || strings.Contains(line, "derive(") && strings.Contains(line, "Subcommand")
		return
	}
	if _, named, ok := strings.Cut(s.section, `long = "`); ok {
		s.offer(Flag, "--", leadingName(named))
	} else if containsAny(s.section, "long,", "long)") {
		field, _ := cutAny(line, "pub(crate) ", "pub ")
		s.offer(Flag, "--", kebab(leadingName(field)))
	} else if s.commands && isUpper(line[0]) && !containsAny(s.section, "name", "flatten", "external") {
		s.offer(Command, "", kebab(leadingName(line)))
	}
	s.section = ""
	s.commands = s.commands && (line != "}" || strings.HasPrefix(s.rest, " "))
}

func kebab(name string) string {
	var b []byte
	for i, c := range []byte(strings.ReplaceAll(name, "_", "-")) {
		if isUpper(c) && i > 0 {
			b = append(b, '-')
		}
		b = append(b, c)
	}
	return strings.ToLower(string(b))
}
