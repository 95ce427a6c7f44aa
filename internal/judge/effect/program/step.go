package program

import (
	"fmt"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// A step is one thing that a row says: delete($* tree:-r).
type step struct {
	name string
	kind stepKind
	// of selects what the step is about, and keys its other parts.
	of   selector
	keys map[string]selector
	// marks are its bare words; each holds always, or if its selector picks a word.
	marks []mark
}

type mark struct {
	name string
	when selector
}

type stepKind uint8

const (
	effectStep stepKind = iota + 1
	fileStep
	transferStep
	innerStep
	codeStep
	flowStep
	tableStep
)

func kindOf(name string) stepKind {
	switch name {
	case "read", "write", "delete", "permit":
		return fileStep
	case "copy", "move", "link":
		return transferStep
	case "exec", "script", "scripts", "shell":
		return innerStep
	case "inline", "source", "stdin", "module":
		return codeStep
	}
	switch {
	case name[0] == '%':
		return tableStep
	case flowNamed(name) != 0:
		return flowStep
	case action.Op(name).Valid():
		return effectStep
	}
	return 0
}

var (
	// howNames and flowNames are in the order of their constants.
	howNames = []string{
		"tree", "into", "inside", "append", "keep", "edit", "link", "directory", "truncate",
		"empty", "trash", "unpack", "printed", "sent", "metadata", "fetched", "piped", "contents", "glob", "rebuilt",
	}
	flowNames = []string{"downloads", "decodes", "secret", "environment", "passes", "reduces", "sends", "identifies"}
	languages = []string{
		"shell", "python", "node", "perl", "ruby", "awk", "php", "lua", "powershell", "applescript",
		"sed", "sql", "mongo", "redis", "other",
	}
	otherMarks = []string{"bulk", "root", "fed", "unseen", "minor", "initializer"}
	keyNames   = []string{"to", "mode", "backup", "dir", "env", "args", "on", "remote", "container", "sandbox", "placeholder"}
)

func flowNamed(name string) Flow { return Flow(bit(flowNames, name)) }

func bit(names []string, name string) uint32 {
	if i := slices.Index(names, name); i >= 0 {
		return 1 << i
	}
	return 0
}

func (k compiler) step(name string, args []string) (s step, err error) {
	s = step{name: name, kind: kindOf(name), keys: map[string]selector{}}
	if s.kind == 0 || s.kind == tableStep && k.sources[name] == "" {
		return s, fmt.Errorf("no step %s", name)
	}
	for _, arg := range args {
		key, value, _ := strings.Cut(arg, "=")
		word, when, conditional := strings.Cut(arg, ":")
		switch {
		case isSelector(arg):
			s.of, err = k.selector(arg)
		case slices.Contains(keyNames, key):
			s.keys[key], err = k.selector(value)
		case slices.Contains(slices.Concat(howNames, languages, otherMarks), word):
			m := mark{name: word}
			if conditional {
				m.when, err = k.selector(when)
			}
			s.marks = append(s.marks, m)
		default:
			err = fmt.Errorf("no argument %s", arg)
		}
		if err != nil {
			return s, err
		}
	}
	if s.kind == codeStep && (len(s.marks) != 1 || !slices.Contains(languages, s.marks[0].name)) {
		return s, fmt.Errorf("%s needs a language", name)
	}
	return s, nil
}

func (m mark) holds(c *command) bool { return m.when == nil || m.when.any(c, nil) }

func (s *step) marked(c *command, name string) bool {
	return slices.ContainsFunc(s.marks, func(m mark) bool { return m.name == name && m.holds(c) })
}

func (s *step) how(c *command) (how How) {
	for _, m := range s.marks {
		if m.holds(c) {
			how |= How(bit(howNames, m.name))
		}
	}
	return how
}
