package push

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

const ignoreFile = ".gitignore"

// newIgnoreRules returns options of git ls-files that undo the rules of each
// ignore file that the call rewrites, and apply its new ones.
func (c *checker) newIgnoreRules(written map[string]action.Written) (options []string) {
	for _, file := range slices.Sorted(maps.Keys(written)) {
		dir := strings.TrimPrefix(filepath.Dir(file), c.out.Root)
		if file == filepath.Join(c.out.Root, ".git/info/exclude") {
			dir = ""
		} else if filepath.Base(file) != ignoreFile {
			continue
		}
		now, old := ignoreRules(c.ignoreText(written[file]), dir), ignoreRules(c.ignoreText(action.Written{Source: file}), dir)
		for _, rule := range old {
			if !slices.Contains(now, rule) && rule[0] != '!' {
				options = append(options, "--exclude=!"+rule)
			}
		}
		for _, rule := range now {
			options = append(options, "--exclude="+rule)
		}
	}
	return options
}

// ignoreRules returns the rules of the .gitignore in dir, as if they stood at the top.
func ignoreRules(text, dir string) (rules []string) {
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		rule, negated := strings.CutPrefix(strings.TrimRight(line, " \r\n"), "!")
		if rule == "" || rule[0] == '#' {
			continue
		}
		if !strings.Contains(strings.TrimSuffix(rule, "/"), "/") {
			rule = "**/" + rule
		}
		if rule = dir + "/" + strings.TrimPrefix(rule, "/"); negated {
			rule = "!" + rule
		}
		rules = append(rules, rule)
	}
	return rules
}

// ignoreText returns what an ignore file is sure to hold. An editor may have taken out any rule.
func (c *checker) ignoreText(file action.Written) string {
	switch {
	case file.Edited:
		return ""
	case file.Object != "":
		stored, _ := c.repo.Run(c.ctx, "cat-file", "blob", file.Object)
		return string(stored) + "\n" + file.Text
	}
	text, _ := read(file)
	return text
}
