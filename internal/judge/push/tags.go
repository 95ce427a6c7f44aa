package push

import (
	"maps"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// tags returns the messages of the annotated tags that are pushed. Git keeps no record
// of which tags a remote has, so all of them count. tips are as [checker.tips] returns them.
func (c *checker) tags(sources, tips []string) ([]change, error) {
	all := c.out.Guessed || slices.ContainsFunc(sources, func(source string) bool {
		return source == "--tags" || strings.Contains(source, "*") && !strings.HasPrefix(source, "--glob=refs/heads/")
	})
	named := func(tag string) bool {
		return all || slices.Contains(sources, tag) || slices.Contains(sources, "tags/"+tag) || slices.Contains(sources, "refs/tags/"+tag)
	}
	pushed := map[string]change{}
	stored, err := c.annotated()
	for tag, ch := range stored {
		if named(tag) {
			pushed[tag] = ch
		}
	}
	follows := c.settings.enabled("push.followtags")
	if follows && err == nil && len(stored) > 0 {
		var merged []string
		if !slices.ContainsFunc(tips, func(tip string) bool { return strings.HasPrefix(tip, "--") }) {
			for _, tip := range tips {
				merged = append(merged, "--merged="+tip)
			}
		}
		stored, err = c.annotated(merged...)
		maps.Copy(pushed, stored)
	}
	for _, step := range c.out.Steps {
		if step.Op == action.SetTag && (follows || named(step.Tag)) {
			pushed[step.Tag] = change{tag: step.Tag, written: step.Message}
		}
	}
	return slices.SortedFunc(maps.Values(pushed), func(a, b change) int { return strings.Compare(a.tag, b.tag) }), err
}

// annotated returns the tags that have a message, by name. filters are options of git for-each-ref.
func (c *checker) annotated(filters ...string) (map[string]change, error) {
	args := slices.Concat([]string{"for-each-ref", "--format=%(objecttype) %(objectname) %(refname:strip=2)"}, filters, []string{"refs/tags"})
	list, err := c.repo.Run(c.ctx, args...)
	tags := map[string]change{}
	for line := range strings.Lines(string(list)) {
		if fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3); len(fields) == 3 && fields[0] == "tag" {
			tags[fields[2]] = change{tag: fields[2], object: fields[1]}
		}
	}
	return tags, err
}
