package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/redact"
)

// Limits on what is stored of a call.
const (
	maxText     = 1500 // bytes of any one text
	maxRequest  = 400  // bytes of the person's request that each token repeats
	maxEffects  = 32
	maxFindings = 16
)

// excerpt returns the start of a text, redacted for storing.
func excerpt(text string, limit int) string { return clipMasked(text, limit, redact.Text) }

// excerpt also masks the secrets that the gate has met in other texts. So it may
// change with time, and does not suit a text that is matched later.
func (g *Gate) excerpt(text string, limit int) string { return clipMasked(text, limit, g.secrets.Text) }

// clipMasked masks before it cuts, as half a secret would not be recognised.
func clipMasked(text string, limit int, mask func(string) string) string {
	const margin = 512
	if len(text) <= limit+margin {
		return action.Clip(mask(text), limit)
	}
	text = text[:limit+margin]
	if end := strings.LastIndexFunc(text, unicode.IsSpace); end > 0 {
		text = text[:end]
	}
	return action.Clip(mask(text)+"…", limit)
}

// describe returns a call as a person would read it.
func describe(c *action.Call) string {
	switch c.Kind {
	case action.Shell:
		return c.Command
	case action.ReadFile, action.ListFiles:
		return c.Path
	case action.WriteFile:
		return c.Path + "\n" + action.Clip(c.Text, 2*maxText)
	case action.Patch:
		return c.Text
	case action.Web:
		return cmp.Or(c.URL, c.Text)
	case action.Message:
		return strings.TrimSpace(c.To + "\n" + action.Clip(c.Text, 2*maxText))
	case action.EditFile:
		text := c.Path
		for _, e := range c.Edits[:min(len(c.Edits), 3)] {
			text += "\n- " + action.Clip(e.Old, 2*maxText) + "\n+ " + action.Clip(e.New, 2*maxText)
		}
		return text
	}
	return string(c.Input[:min(len(c.Input), 2*maxText)])
}

// toolName returns the tool's name, with its server's.
func toolName(c *action.Call) string {
	if c.Server != "" {
		return c.Server + "." + c.Name
	}
	return c.Name
}

// digest identifies exactly what a call would do, whatever reason the agent
// gives for it, and returns its size.
func (g *Gate) digest(agent string, c *action.Call) (digest string, size int) {
	parts := []string{c.Command, c.Path, c.URL, c.To, c.Text}
	for _, e := range c.Edits {
		parts = append(parts, e.Old, e.New, strconv.FormatBool(e.All))
	}
	if c.Kind == "" || c.Kind == action.Tool || c.Kind == action.Bookkeeping {
		parts = append(parts, ordered(c.Input))
	}
	if c.Skill != nil {
		parts = append(parts, c.Skill.Digest)
	}
	for _, part := range parts {
		size += len(part)
	}
	return g.key(append(parts, agent, c.Dir, c.Server, c.Name)...), size
}

// ordered returns JSON in a form that spacing and the order of members do not change.
// A huge input counts as it stands, as sorting it takes many times its size.
func ordered(input []byte) string {
	if len(input) > action.MaxCommand {
		return string(input)
	}
	value := jsontext.Value(input).Clone()
	_ = value.Format(jsontext.ReorderRawObjects(true)) // what does not parse counts as it stands
	return string(value)
}

// fingerprint returns a target as it may be stored and still be matched: as it
// is, or as a digest if it holds personal data. In a path only the names that hold
// some become digests, so that what lies under it still does.
func (g *Gate) fingerprint(target string) string {
	plain := func(text string) bool { return excerpt(text, maxDir) == text }
	if plain(target) {
		return target
	}
	if strings.HasPrefix(target, "/") && len(target) <= maxDir {
		names := strings.Split(target, "/")
		rest := slices.Clone(names)
		for i, name := range names {
			if !plain(name) {
				names[i], rest[i] = "#"+g.key("target", name), "#"
			}
		}
		if plain(strings.Join(rest, "/")) {
			return strings.Join(names, "/")
		}
	}
	return "#" + g.key("target", target)
}

// notable returns the effects that a token keeps: changes first, if not all fit.
func notable(effects []action.Effect) []action.Effect {
	if len(effects) <= maxEffects {
		return effects
	}
	rank := func(e action.Effect) int {
		switch {
		case e.Op.Destroys() || e.Op.Outward():
			return 0
		case e.Op.Changes():
			return 1
		}
		return 2
	}
	return slices.SortedStableFunc(slices.Values(effects), func(a, b action.Effect) int { return rank(a) - rank(b) })[:maxEffects]
}

// plan says in a few words what the effects change.
func plan(effects []action.Effect) string {
	const shown = 4
	var steps []string
	more := 0
	for _, e := range effects {
		object := action.Clip(cmp.Or(e.Object(), e.Via), 200)
		if object != "" && (e.Op == action.Publish || e.Op == action.Deploy) { // their target names the means
			object = "(" + object + ")"
		}
		step := strings.TrimSpace(string(e.Op) + " " + object)
		switch {
		case !e.Op.Changes() && len(effects) > 1 || slices.Contains(steps, step):
		case len(steps) == shown:
			more++
		default:
			steps = append(steps, step)
		}
	}
	if more > 0 {
		steps = append(steps, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(steps, ", ")
}

// shown returns findings as the agent and the person may see them: strictest
// first, and without secrets.
func shown(findings []action.Finding) []action.Finding {
	findings = slices.Clone(findings)
	slices.SortStableFunc(findings, func(a, b action.Finding) int { return int(b.Answer - a.Answer) })
	findings = findings[:min(len(findings), maxFindings)]
	for i := range findings {
		f := &findings[i]
		for _, text := range []*string{&f.Loss, &f.Safer, &f.Target} {
			*text = clipMasked(*text, maxText, redact.Secrets)
		}
	}
	return findings
}
