package effect

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/place"
	"github.com/belay-dev/belay/internal/judge/effect/program"
	"github.com/belay-dev/belay/internal/judge/redact"
)

// perform follows a command that the tables describe, and returns what it prints.
func (sh *shell) perform(r program.Reading, args []string, input string) string {
	sh.via = r.Name
	sh.reachesOwn(args, r.Files)
	r = sh.withModules(r)
	printed, sent := sh.useFiles(r, args, input)
	if r.Flow.Has(program.Sends) && len(r.Inner) == 0 {
		sent += input
	}
	if r.Flow.Has(program.Passes) {
		printed += input
	}
	// The command's own effect comes last, since its exit status is that of the whole.
	var output string
	output, r.Effects = sh.recipes(r, args)
	guardForgeCheckout(sh, r.Name)
	sh.emitAll(r, args, sent)

	for _, in := range r.Inner {
		output += sh.inner(in, r, input)
	}
	for _, code := range r.Code {
		output += sh.code(code, args, input)
	}
	if sh.status = likely; r.Flow.Has(program.Reduces) {
		sh.status = maybe
	}
	if r.Flow.Has(program.Identifies) {
		return anyNumber + "\n"
	}
	if len(r.Inner) > 0 && printed == "" {
		return output
	}
	return output + sh.printedBy(r, args, printed)
}

// useFiles follows a command's uses of files, and returns what it prints and
// what it sends of them.
func (sh *shell) useFiles(r program.Reading, args []string, input string) (string, string) {
	var printed, sent strings.Builder
	var read string
	for _, f := range r.Files {
		f.Path, f.From = sh.inbound(f.Path), sh.inbound(f.From)
		var written string
		switch {
		case f.Op != action.Write:
		case f.How.Has(program.Fetched):
			written = sh.add(hole{label: sh.outputLabel(args), taint: sh.unlessInstalling(fetched)})
		case f.How.Has(program.Piped) && read == "" && !r.Flow.Has(program.Decodes):
			written = input
		default:
			written = sh.made(r, args, read+input)
		}
		text := sh.use(f, written)
		if f.Op == action.Read && f.Path == "/dev/stdin" {
			text = input
		}
		switch {
		case f.How.Has(program.Sent):
			sent.WriteString(text)
		case f.How.Has(program.Printed):
			printed.WriteString(text)
		default:
			read = sh.traces(read + text)
		}
	}
	return printed.String(), sent.String()
}

// made returns a hole for what a command makes of some text.
func (sh *shell) made(r program.Reading, args []string, from string) string {
	h := hole{label: sh.outputLabel(args)}
	switch {
	case r.Flow.Has(program.Downloads):
		h.taint = sh.unlessInstalling(fetched)
	case r.Flow.Has(program.Decodes):
		h.taint = sh.unlessInstalling(decoded)
	case r.Flow.Has(program.Passes) && from != "":
		h.taint = assembled
	}
	if r.Flow.Has(program.Secret) {
		h.label, h.taint = "the secret from "+r.Name, h.taint|credential
	}
	return sh.add(h) + sh.traces(from)
}

// printedBy returns what a command prints, given the text that goes through it.
func (sh *shell) printedBy(r program.Reading, args []string, through string) string {
	name, _, _ := strings.Cut(r.Name, " ")
	if sh.body != nil && picksHelp(name, args[1:]) {
		through = sh.withoutSettings(through)
	}
	switch {
	case r.Flow.Has(program.Environment):
		return sh.environment()
	case listsFiles(r, name, args[1:]) && !slices.ContainsFunc(args[1:], func(arg string) bool { return sh.patterns[arg] }):
		return here + sh.output(args) + "\n"
	case r.Flow.Has(program.Reduces), through != "" && hidesValues(name, args[1:]):
		through = ""
	case name == "cat", name == "tee", name == "sort", name == "uniq", name == "tac":
		return through
	case name == "ls" && len(args) > 1:
		if names, ok := sh.listed(args[1:]); ok {
			return names
		}
	case slices.Contains([]string{"grep", "egrep", "rg", "head", "tail"}, name):
		sh.status = maybe
		if text, ok := sh.filtered(name, args[1:], through); ok {
			return text
		}
	}
	return sh.made(r, args, through)
}

// here begins the name of a file that is known only to lie under the working directory.
const here = "./"

// listsFiles reports whether a command prints names of files under the working directory.
func listsFiles(r program.Reading, name string, args []string) bool {
	if name != "ls" && name != "fd" && (!r.Flow.Has(program.Reduces) || name != "grep" && name != "rg") {
		return false
	}
	return !slices.ContainsFunc(args, func(arg string) bool {
		return !known(arg) || strings.HasPrefix(arg, "/") || strings.Contains(arg, "../")
	})
}

// hidesValues reports whether a filter keeps only the names of NAME=value lines,
// or the one line of a setting that is neither a credential nor an address.
func hidesValues(name string, args []string) bool {
	line := strings.Join(args, " ")
	switch name {
	case "cut":
		return strings.Contains(strings.ReplaceAll(line, " ", ""), "-d=-f1") && !strings.ContainsAny(line, ",2") && !strings.Contains(line, "1-")
	case "sed":
		return strings.Contains(line, "s/=.*/") && !strings.ContainsAny(line, `&\`)
	case "awk":
		return strings.Contains(strings.ReplaceAll(line, " ", ""), "-F={print$1}")
	case "grep":
		if setting, ok := strings.CutPrefix(line, "^"); ok && len(operands(args)) == len(args) {
			name, _, whole := strings.Cut(setting, "= ")
			return whole && syntax.ValidName(name) && !place.SecretVariable(name) && !strings.Contains(name, "UR") && !strings.Contains(name, "DSN")
		}
		return strings.HasPrefix(line, "-o") && (strings.Contains(line, " ^[^=]* ") || strings.Contains(line, " ^[A-Z_]"))
	}
	return false
}

// listed returns what ls prints of the files that a pattern matches.
func (sh *shell) listed(args []string) (string, bool) {
	names := operands(args)
	if len(names) != 1 || !sh.patterns[names[0]] || strings.Contains(strings.Join(args, " "), "-l") {
		return "", false
	}
	return sh.add(hole{label: names[0], files: &listing{names: names}}) + "\n", true
}

// filtered returns what is left of a list of files or variables after a filter
// that drops lines.
func (sh *shell) filtered(name string, args []string, text string) (string, bool) {
	for mark, h := range sh.holesIn(text) {
		switch patterns := operands(args); {
		case text == here+mark+"\n":
			return text, true
		case h.files != nil && strings.TrimSpace(text) == mark:
			some := *h.files
			some.partial = true
			return sh.add(hole{label: h.label, files: &some}) + "\n", true
		case h.taint == private && h.file == "" && strings.HasPrefix(text, mark+"\n") && strings.Contains(name, "g") && len(patterns) == 1:
			return mark + "\n" + grep(text, patterns[0], slices.ContainsFunc(args, inverts)), true
		}
		break
	}
	return "", false
}

func inverts(arg string) bool { return strings.HasPrefix(arg, "-") && strings.Contains(arg, "v") }

// grep returns the lines that may match pattern, going by its plain words.
func grep(text, pattern string, invert bool) (kept string) {
	words := strings.FieldsFunc(strings.ToLower(pattern), func(r rune) bool { return strings.ContainsRune(`\|()^$.*+?=`, r) })
	for line := range strings.Lines(text) {
		matches := slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(line), word) })
		if matches != invert || len(words) == 0 || strings.Contains(pattern, "[") {
			kept += line
		}
	}
	return kept
}

// emitAll notes a command's effects beyond files. sent is the data that it sends.
func (sh *shell) emitAll(r program.Reading, args []string, sent string) {
	leaves := slices.ContainsFunc(r.Effects, func(e action.Effect) bool { return e.Op.Outward() && e.Op != action.Fetch })
	for i, e := range r.Effects {
		if i == 0 {
			e.Outgoing = sh.pushedBy(r.Name, args)
		}
		switch {
		case e.Op == action.Reveal && r.Flow.Has(program.Secret):
			continue // it is revealed only if the output reaches the agent
		case e.Op == action.Kill:
			e.Target = strings.TrimSpace(sh.filled(sh.inbound(e.Target))) // as in kill $(cat pidfile)
			e.Unresolved = !known(e.Target)
		case e.Op == action.Install, e.Op == action.Run:
			sh.leaksInLinks(args)
		case !e.Op.Outward() || loopback(e.Target):
		case e.Op != action.Fetch:
			e.Secret = cmp.Or(sh.carried(sent), sh.inArguments(args, e.Target, true))
		case leaves:
		case sent != "" && r.Flow.Has(program.Sends):
			e.Op, e.Secret = action.Send, sh.carried(sent)
		default:
			e.Secret = sh.inArguments(args, e.Target, false)
		}
		// This target is the command's operands, without the options that mark one as a secret.
		if e.Op == action.Deploy {
			e.Target = redact.SecretsOf(quotedCommand(args), e.Target)
		}
		sh.emit(e)
	}
}

// quotedCommand returns a command's words as one might type them, less those that are not known.
func quotedCommand(args []string) string {
	var command strings.Builder
	for _, arg := range args {
		switch {
		case !known(arg):
			arg = "$_"
		case strings.ContainsAny(arg, " ;&|<>(),") && !strings.Contains(arg, "'"):
			arg = "'" + arg + "'"
		}
		command.WriteString(arg + " ")
	}
	return command.String()
}
