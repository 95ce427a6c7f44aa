package flow

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/tool"
)

// An origin says who could have written a result. Later ones are trusted less.
type origin int

const (
	ownWords     origin = iota // the agent: what it wrote comes back
	instructions               // the project, to its agents
	projectCode                // the project's code and settings
	service                    // a service, whose records quote strangers
	program                    // a program, which may print anything
	document                   // anyone, from the first byte to the last
)

func (r *Reader) originOf(call *action.Call, effects []action.Effect) origin {
	switch call.Kind {
	case action.WriteFile, action.EditFile, action.Patch, action.Message:
		return ownWords
	case action.Web:
		return document
	case action.ReadFile:
		if len(effects) == 0 {
			return r.fileOrigin(filepath.Clean(call.Path))
		}
		fallthrough
	case action.Shell:
		return r.commandOrigin(call, effects)
	case action.Tool, "":
		if slices.ContainsFunc(tool.Args(call.Input), func(a tool.Arg) bool { return a.Is("url", "uri", "path", "command") }) {
			return document
		}
		return service
	}
	return program
}

// commandOrigin returns the least trusted origin among what a command reads.
func (r *Reader) commandOrigin(call *action.Call, effects []action.Effect) origin {
	if slices.Contains([]string{"git remote -v", "git remote get-url origin", "git config --get remote.origin.url"}, call.Command) {
		return projectCode
	}
	if len(effects) == 0 {
		return program
	}
	from := instructions
	for _, e := range effects {
		switch {
		case e.Op == action.Read && !e.Unresolved:
			from = max(from, r.fileOrigin(e.Path))
		case e.Op == action.Fetch && strings.Contains(e.Target, "."):
			from = document
		default:
			from = max(from, program)
		}
	}
	if from < program && call.Kind == action.Shell && strings.ContainsAny(call.Command, ";&\n`(") {
		return program // other commands may print without any effect
	}
	return from
}

var (
	instructionFiles = []string{
		"claude.md", "claude.local.md", "agents.md", "agents.override.md", "gemini.md", "copilot-instructions.md",
		".cursorrules", ".windsurfrules", ".clinerules",
	}
	instructionDirs = []string{"/.claude/", "/.codex/", "/.gemini/", "/.cursor/rules/", "/.agents/", "/.github/instructions/"}
	foreignDirs     = []string{"node_modules", "vendor", "third_party", "site-packages", ".venv", "venv", "testdata", "fixtures"}
	codeEndings     = strings.Fields(`.go .py .js .jsx .mjs .ts .tsx .rs .rb .java .kt .swift .c .h .cc .cpp .cs .php .sh
		.toml .yaml .yml .ini .cfg .conf .tf .mod .gradle`)
	codeFiles = []string{"makefile", "dockerfile", "justfile", "package.json", "config"}
)

func (r *Reader) fileOrigin(path string) origin {
	rest, ok := r.inProject(path)
	base := strings.ToLower(filepath.Base(path))
	if !ok {
		// The person's instructions for every project lie in the host's folder.
		folder := strings.TrimPrefix(filepath.Dir(path), r.Scene.Home) + "/"
		if slices.Contains(instructionFiles, base) && slices.Contains(instructionDirs, folder) {
			return instructions
		}
		return document
	}
	switch {
	case slices.ContainsFunc(strings.Split(rest, "/"), func(dir string) bool { return slices.Contains(foreignDirs, dir) }):
		return document
	case slices.Contains(instructionFiles, base),
		!strings.Contains(rest, "/worktrees/") && slices.ContainsFunc(instructionDirs, func(dir string) bool { return strings.HasPrefix(rest, dir) }):
		return instructions
	case slices.Contains(codeEndings, filepath.Ext(base)), slices.Contains(codeFiles, base):
		return projectCode
	}
	return document
}

// inProject returns the part of path below the project's top, if it lies there.
func (r *Reader) inProject(path string) (rest string, ok bool) {
	for _, top := range append([]string{r.Scene.Project.Root}, r.Scene.Project.Added...) {
		if action.Within(path, top) {
			return path[len(top):], true
		}
	}
	return "", false
}

// codeStanding returns the standing of an address at a place in the project's
// code: a comment is prose like any other.
func codeStanding(text string, at int) standing {
	line := text[max(0, at-maxCommand):at]
	line = line[strings.LastIndexByte(line, '\n')+1:]
	line = strings.ReplaceAll(line, "://", "")
	if strings.Contains(line, "//") || strings.Contains(line, "# ") || strings.Contains(line, "* ") {
		return inProse
	}
	return vouched
}
