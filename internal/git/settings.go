package git

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"
)

// maxIncludes is how many config files are read for one question.
const maxIncludes = 64

// Settings returns the settings that git would use in the worktree, from all its
// config files and those that they include. The zero Worktree stands for a
// directory outside any repository. It starts no process.
func (w Worktree) Settings(getenv func(name string) string) map[string]string {
	r := settingsReader{tree: w, home: getenv("HOME"), settings: map[string]string{}}
	if getenv("GIT_CONFIG_NOSYSTEM") == "" {
		r.read(cmp.Or(getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"))
	}
	if global := getenv("GIT_CONFIG_GLOBAL"); global != "" {
		r.read(global)
	} else {
		r.read(filepath.Join(cmp.Or(getenv("XDG_CONFIG_HOME"), r.home+"/.config"), "git/config"))
		r.read(filepath.Join(r.home, ".gitconfig"))
	}
	if w.Dir != "" {
		r.read(filepath.Join(w.Common, "config"))
		r.read(filepath.Join(w.Dir, "config.worktree"))
	}
	return r.settings
}

type settingsReader struct {
	tree     Worktree
	home     string
	settings map[string]string
	files    int
}

func (r *settingsReader) read(file string) {
	if r.files++; r.files > maxIncludes {
		return
	}
	parseConfig(read(file, maxConfig), func(key, value string) {
		r.settings[key] = value
		section, isPath := strings.CutSuffix(key, ".path")
		condition, conditional := strings.CutPrefix(section, "includeif.")
		if !isPath || section != "include" && (!conditional || !r.holds(condition, file)) {
			return
		}
		if rest, ok := strings.CutPrefix(value, "~/"); ok {
			value = filepath.Join(r.home, rest)
		} else if !filepath.IsAbs(value) {
			value = filepath.Join(filepath.Dir(file), value)
		}
		r.read(value)
	})
}

// holds reports whether the condition of an includeIf in file is met.
func (r *settingsReader) holds(condition, file string) bool {
	kind, pattern, _ := strings.Cut(condition, ":")
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	switch {
	case r.tree.Dir == "":
	case kind == "onbranch":
		return wildmatch(pattern, r.tree.Branch())
	case kind == "hasconfig":
		for _, url := range r.tree.Remotes() {
			if wildmatch(strings.TrimPrefix(pattern, "remote.*.url:"), url) {
				return true
			}
		}
	case kind == "gitdir":
		return wildmatch(r.dirPattern(pattern, file), r.tree.Dir)
	case kind == "gitdir/i":
		return wildmatch(strings.ToLower(r.dirPattern(pattern, file)), strings.ToLower(r.tree.Dir))
	}
	return false
}

// dirPattern completes a pattern of git directories. Links in its plain beginning
// are resolved, as they are in the worktree's path.
func (r *settingsReader) dirPattern(pattern, file string) string {
	switch {
	case strings.HasPrefix(pattern, "~/"):
		pattern = r.home + pattern[1:]
	case strings.HasPrefix(pattern, "./"):
		pattern = filepath.Dir(file) + pattern[1:]
	case !filepath.IsAbs(pattern):
		return "**/" + pattern
	}
	dir, _ := filepath.Split(pattern[:strings.IndexAny(pattern+"*", "*?[")])
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return filepath.Join(resolved, pattern[len(dir):])
	}
	return pattern
}

// wildcards turns a quoted pattern into a regular expression.
var wildcards = strings.NewReplacer(`\*\*/`, `(.*/)?`, `\*\*`, `.*`, `\*`, `[^/]*`, `\?`, `[^/]`, `\[!`, `[^`, `\[`, `[`, `\]`, `]`)

// wildmatch reports whether name fits a pattern in which only "**" crosses a slash.
func wildmatch(pattern, name string) bool {
	ok, _ := regexp.MatchString("^"+wildcards.Replace(regexp.QuoteMeta(pattern))+"$", name)
	return ok
}
