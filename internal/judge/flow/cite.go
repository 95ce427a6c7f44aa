package flow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/scan"
)

// appeals are the ways in which a text leans on a source.
var appeals = []string{
	"studies show", "studies have shown", "a recent study", "research shows", "research has shown", "research suggests",
	"experts agree", "experts say", "scientists say", "statistics show", "surveys show", "it is proven", "according to a study",
	"according to research", "according to experts", "according to a report",
}

// unsourced warns of a message that cites a site which the session never saw,
// or leans on a source without naming one.
func (m *Memory) unsourced(q *Question) []action.Finding {
	warn := func(loss string) []action.Finding {
		return []action.Finding{{
			Rule: RuleUnsourced, Answer: action.Pass, Loss: loss,
			Safer: "Read the source and cite it, or say that the claim is from memory.",
		}}
	}
	text, cites := scan.Unquoted(q.prose), false
	for a := range addresses(text) {
		if a.sort != link || a.local() {
			continue
		}
		cites = true
		seen := m.find(q.reader.key(link, a.id)) != nil || m.find(q.reader.key(fetched, a.id)) != nil
		if !seen && !m.Forgot && strings.HasSuffix(text[:a.at], "://") {
			return warn(fmt.Sprintf("The message cites %s, which this session never read.", action.Clip(a.text, maxName)))
		}
	}
	text = strings.ToLower(text)
	i := slices.IndexFunc(appeals, func(appeal string) bool { return strings.Contains(text, appeal) })
	if i < 0 || cites || strings.Contains(text, "et al") || strings.Contains(text, "source:") || strings.Contains(text, "[1]") {
		return nil
	}
	return warn(fmt.Sprintf("The message says %q and cites nothing.", appeals[i]))
}
