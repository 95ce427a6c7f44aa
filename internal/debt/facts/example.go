package facts

import (
	"path"
	"slices"
	"strings"
)

// example reads a block of code.
func (d *doc) example(language string, from, to int) {
	read := d.readerOf(strings.ToLower(language), d.lines[from:to])
	if d.disowned {
		read = nil
	}
	for i := from; i < to; i++ {
		d.line = i + 1
		line := strings.TrimLeft(d.lines[i], " \t")
		for joined := 0; i+1 < to && joined < maxJoined && continues(line); joined++ {
			i++
			line = strings.TrimSuffix(line, `\`) + " " + strings.TrimSpace(d.lines[i])
		}
		d.use(line)
		if read != nil && line != "" && !hasAnyPrefix(line, "#", "//") {
			read(line)
		}
	}
}

// maxJoined is the number of lines over which a command or an import is followed.
const maxJoined = 40

func continues(line string) bool {
	return strings.HasSuffix(line, `\`) || hasAnyPrefix(line, "import ", "use ", "from ") && strings.Count(line, "{")+strings.Count(line, "(") > strings.Count(line, "}")+strings.Count(line, ")")
}

// use takes what a line of an example explains. Bare words are a command only
// if the first is a program, which the doc alone cannot tell.
func (d *doc) use(line string) {
	program, args, _ := strings.Cut(line, " ")
	if strings.ContainsAny(line, "=(:{<") || args != "" && (strings.ContainsAny(program, "/$") || runsFiles(program)) || explains(line) {
		d.explain(line)
		return
	}
	for arg := range strings.FieldsSeq(args) {
		d.word(Argument(Hash(program), leadingName(arg)))
	}
}

// readerOf returns what makes claims of the lines of an example, or nil.
func (d *doc) readerOf(language string, lines []string) func(string) {
	switch language {
	case "", "sh", "bash", "shell", "zsh", "fish", "console", "shell-session", "powershell", "text", "env", "dotenv":
		if !slices.ContainsFunc(lines, hasPrompt) {
			return d.shell
		}
		return func(line string) {
			if hasPrompt(line) { // the rest is output
				d.shell(line)
			}
		}
	case "js", "javascript", "ts", "typescript", "mjs", "cjs":
		return func(line string) {
			if d.statement(line); strings.HasPrefix(line[len(leadingName(line)):], ": ") {
				d.key(line)
			}
		}
	case "go", "golang", "python", "py", "pycon", "jsx", "tsx", "rust", "rs":
		return d.statement
	case "yaml", "yml", "toml", "ini":
		return d.key
	}
	return nil
}

func hasPrompt(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "$ ") }

// statement claims the names that a line of code imports, or takes from a module or an object.
func (d *doc) statement(line string) {
	line = strings.TrimPrefix(line, ">>> ")
	d.word(Declared(declared(line)))
	if module, names, ok := imported(line); ok {
		for name := range strings.SplitSeq(names, ",") {
			name, _ = cutAny(strings.Trim(name, " (){};"), "type ")
			if name = leadingName(name); isName(name) && name != "self" {
				d.claim(Item{Kind: Symbol, Name: name, Owner: module, Firm: true})
			}
		}
		return
	}
	line, _, _ = strings.Cut(line, " //")
	line, _, _ = strings.Cut(line, " #")
	for i := 0; i < len(line); i++ {
		if isQuote(line[i]) {
			i += 1 + strings.IndexByte(line[i+1:], line[i])
		} else if owner := leadingName(line[i:]); owner != "" {
			rest, member := cutAny(line[i+len(owner):], ".", "::")
			if name := leadingName(rest); member && isName(name) && isName(owner) && !strings.Contains(name, "-") && !strings.HasPrefix(line, owner+"."+name+" = ") {
				item := Item{Kind: Symbol, Name: name, Owner: owner}
				if i > 0 && line[i-1] == '.' {
					item.Owner = "" // a field, whatever its name
				}
				d.claim(item)
			}
			i += len(owner) - 1
		}
	}
}

// imported returns the module and the list of names of an import in Python, JavaScript or Rust.
func imported(line string) (module, names string, ok bool) {
	switch keyword, rest, _ := strings.Cut(line, " "); keyword {
	case "from":
		module, names, ok = strings.Cut(rest, " import ")
		names, _, _ = strings.Cut(names, "#")
		module, _, _ = strings.Cut(module, ".")
	case "use":
		module, names, ok = strings.Cut(rest, "::")
		if path, list, braced := strings.Cut(names, "{"); braced {
			names = list
		} else {
			names = path[strings.LastIndexByte(path, ':')+1:]
		}
	case "import":
		_, rest, _ = strings.Cut(rest, "{")
		names, module, ok = strings.Cut(rest, "} from ")
		module = strings.Trim(module, `"'; `)
	}
	return module, names, ok && module != ""
}

// shell claims what each command of a line names.
func (d *doc) shell(line string) {
	var words []string
	for i := 0; i < len(line) && line[i] != '#'; i++ {
		start := i
		for ; i < len(line) && line[i] != ' '; i++ {
			if isQuote(line[i]) {
				i += 1 + strings.IndexByte(line[i+1:], line[i])
			}
		}
		switch word := line[start:i]; {
		case word == "|" || word == "&&" || word == "||" || strings.HasSuffix(word, ";") || hasAnyPrefix(word, "$(", "<("):
			d.command(words)
			words = nil
		case word != "":
			words = append(words, word)
		}
	}
	d.command(words)
}

func (d *doc) command(words []string) {
	words = words[slices.Index(words, "$")+1:] // a prompt may name a directory
	for ; len(words) > 0; words = words[1:] {
		name, _, assigns := strings.Cut(words[0], "=")
		if IsVariable(name) {
			if d.claim(Item{Kind: Setting, Name: name}); !assigns {
				return // a line of a table of variables
			}
		} else if strings.HasPrefix(name, "-") || !assigns && !slices.Contains([]string{"sudo", "export", "env", "time", "npx", "uvx", "bunx"}, name) {
			break
		}
	}
	if len(words) == 0 {
		return
	}
	if words[0][0] == '-' { // a line of a program's help
		d.flags("", words[:min(len(words), 2)], true)
	}
	if len(words) > 2 && launches(words[0], words[1]) && words[2][0] != '-' {
		d.command(words[2:])
	}
	program, args := path.Base(words[0]), words[1:]
	for i, word := range words {
		if word == "-o" || word == ">" {
			break // what follows is made by the command
		}
		if strings.Contains(word, "/") && isPath(word) && (i == 0 && strings.HasPrefix(word, "./") || runsFiles(program) && program != "docker") {
			d.claim(Item{Kind: Path, Name: word, Firm: !d.supposed})
		}
	}
	if len(args) == 0 || !isName(program) || !isLower(program[0]) {
		return
	}
	switch program {
	case "npm", "pnpm", "yarn", "bun":
		if len(args) > 1 && args[0] == "run" && isName(strings.ReplaceAll(args[1], ":", "")) {
			d.claim(Item{Kind: Script, Name: args[1], Owner: "npm"})
		}
	case "make", "just":
		if isName(args[0]) && (len(args) == 1 || strings.Contains(args[1], "=")) {
			d.claim(Item{Kind: Script, Name: args[0], Owner: "make"})
		}
	default:
		d.arguments(program, args)
		if program == "cargo" || program == "git" || program == "kubectl" { // their plug-ins are programs
			for n := 1; n <= min(len(args), 2); n++ {
				d.arguments(program+"-"+strings.Join(args[:n], "-"), args[n:])
			}
		}
	}
}

// arguments claims a program's flags and commands. Only the first word is sure to be a command.
func (d *doc) arguments(program string, args []string) {
	for i, arg := range args[:min(len(args), 2)] {
		if arg != commandName(arg) || !isLower(arg[0]) {
			break
		}
		d.claim(Item{Kind: Command, Name: arg, Owner: program, Firm: i == 0})
	}
	d.flags(program, args, false)
}

// launches reports whether two words run the program that follows them.
func launches(program, verb string) bool {
	return slices.Contains([]string{"uv run", "poetry run", "pipenv run", "pipx run", "python -m", "python3 -m", "pnpm exec", "pnpm dlx", "npm exec"}, program+" "+verb)
}

// key claims the setting that a line of a configuration file opens with.
func (d *doc) key(line string) {
	line = strings.TrimLeft(line, `- "`)
	if name := leadingName(line); isName(name) && IsCompound(name) && hasAnyPrefix(strings.TrimLeft(line[len(name):], `" `), ":", "=") {
		d.claim(Item{Kind: Setting, Name: name})
	}
}

func runsFiles(program string) bool {
	return slices.Contains([]string{"go", "python", "python3", "pytest", "node", "bun", "tsx", "bash", "sh", "source", "cd", "pip", "cargo", "npm", "npx", "uv", "uvx", "docker", "sudo"}, program)
}
