package facts

import (
	"cmp"
	"strings"
)

// literals offers the flag, command or variable that a line's first string defines.
func (s *source) literals(line string) {
	if s.format == JavaScript {
		if _, rest, ok := strings.Cut(line, "process.env."); ok {
			s.variable(leadingName(rest))
		}
	}
	if _, usage, ok := strings.Cut(line, "arg!("); ok && s.format == Rust {
		_, long, _ := strings.Cut(usage, "--")
		s.offer(Flag, "--", leadingName(long))
	}
	if s.format == JavaScript && strings.HasSuffix(line, ": {") && s.goesOn("alias:") {
		s.offer(Flag, "--", leadingName(strings.TrimLeft(line, `"'`)))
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
	switch {
	case (before == "" || before == "[" && s.format == Python) && strings.HasSuffix(s.above, "("):
		before, s.opener = s.above, s.above
	case before == "" && len(s.above) == len(`"-x",`) && s.above[1] == '-':
		before = s.opener // the long name follows the short one
	default:
		s.opener = ""
	}
	switch name, call := leadingName(text), calledBy(before); {
	case call == "Getenv", call == "LookupEnv", call == "getenv", call == "var", call == "var_os", strings.HasSuffix(before, "environ.get("), strings.HasSuffix(before, "environ["):
		s.variable(name)
	case call == "add_argument", call == "option", call == "Option", call == "requiredOption", call == "add_option", s.format == Python && (call == "Flag" || call == "SwitchAttr"):
		if _, long, ok := strings.Cut(text, "--"); ok && len(text)-len(long) < len(`-x", "--x`) {
			s.offer(Flag, "--", leadingName(long))
		} else if s.format == JavaScript && call == "option" && len(name) > len("db") { // a shorter one is an alias
			s.offer(Flag, "--", name)
		}
	case s.format == Go && strings.Contains(before, "`") && containsAny(line, `help:"`, `long:"`):
		s.tagged(line)
	case call == "long", s.format == Go && (definesGoFlag(before, call) || s.names("Flag{", before)):
		s.offer(Flag, "--", name)
	case call == "add_parser", call == "command", call == "subcommand" && s.format == Python, s.format == Go && (strings.TrimSpace(before) == "Use:" || s.names("Command{", before)),
		s.format == Go && call == "Command" && !strings.Contains(before, "exec.") && describes(text),
		s.format == JavaScript && (before == "command = " || before == "command: ") && s.goesOn("desc"),
		s.format == Rust && strings.HasSuffix(before, "Command::new(") && (s.goesOn(".about(") || strings.Contains(text, ".about(")):
		s.offer(Command, "", commandName(text))
	}
}

// goesOn reports whether the next line starts with a text.
func (s *source) goesOn(text string) bool { return strings.HasPrefix(s.rest[indent(s.rest):], text) }

// names reports whether a line is the Name that opens a Go value of a type.
func (s *source) names(opening, before string) bool {
	return strings.TrimSpace(before) == "Name:" && strings.HasSuffix(s.above, opening)
}

// describes reports whether a call's second string is a sentence, and so no argument of a program.
func describes(text string) bool {
	_, second, _ := strings.Cut(text, `", "`)
	return second != "" && isUpper(second[0])
}

// commandName returns the name that a text starts with, which may be like db:migrate.
func commandName(text string) string {
	name := leadingName(text)
	if rest, ok := strings.CutPrefix(text[len(name):], ":"); ok && isName(leadingName(rest)) {
		return text[:len(name)+1+len(leadingName(rest))]
	}
	return name
}

// decorated offers the command that a Python decorator names after its function.
func (s *source) decorated(line string) {
	if call, argument, _ := strings.Cut(line, "("); line[0] == '@' && (strings.HasSuffix(call, ".command") || strings.HasSuffix(call, ".group")) {
		argument = cmp.Or(argument, s.rest[indent(s.rest):], " ")
		s.commands = !isQuote(argument[0]) && !strings.Contains(line, "name=") && !strings.HasPrefix(argument, "name=")
	} else if name, ok := cutAny(line, "def ", "async def "); ok && s.commands {
		s.commands = false
		if name = leadingName(name); name != "cli" && name != "main" {
			s.offer(Command, "", kebab(name))
		}
	}
}

// tagged offers the flag or command that a library derives from a field of a Go struct.
func (s *source) tagged(line string) {
	name := kebab(leadingName(line))
	for _, tag := range []string{`name:"`, `long:"`} {
		if _, rest, ok := strings.Cut(line, tag); ok {
			name = leadingName(rest)
		}
	}
	if strings.Contains(line, `cmd:"`) {
		s.offer(Command, "", name)
	} else if !strings.Contains(line, `arg:""`) {
		s.offer(Flag, "--", name)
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
	return call == "Flag" || hasAnyPrefix(call, "String", "Bool", "Int", "Uint", "Float", "Duration", "Var", "Count") &&
		(containsAny(before, "lags().", "flag.", "lags.", "fs.", "lagSet.") || containsAny(before, "Var(&", "VarP(&"))
}

func (s *source) variable(name string) {
	if IsVariable(name) {
		s.add(Item{Kind: Setting, Name: name})
	}
}

// hiddenWithin is how many bytes below its name a flag or command may be marked as hidden.
const hiddenWithin = 200

func (s *source) offer(kind Kind, prefix, name string) {
	if len(name) > 1 && isName(leadingName(name)) && isLower(name[0]) {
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
		s.commands = s.commands || strings.Contains(line, "derive(") && containsAny(line, "Subcommand", "Parser", "StructOpt")
		return
	case strings.Contains(line, "struct "):
		s.commands = false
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
		if isUpper(c) && i > 0 && (!isUpper(name[i-1]) || i+1 < len(name) && isLower(name[i+1])) {
			b = append(b, '-')
		}
		b = append(b, c)
	}
	return strings.ToLower(string(b))
}
