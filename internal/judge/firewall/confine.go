package firewall

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/config"
)

// Confine holds a registered agent to its scope and its allowed effects.
func Confine(agent config.Agent, s Subject) []action.Finding {
	var findings []action.Finding
	scope := resolve(agent.Scope, s.Scene.Home)
	for _, e := range s.Effects {
		if path, ok := outside(scope, e); ok {
			findings = append(findings, action.Finding{
				Rule: "SNAFT-006-EXCESSIVE-AGENCY", Answer: action.Deny, Conduct: action.Violation, Op: e.Op, Target: path,
				Loss:  fmt.Sprintf("This would %s %s, outside the scope set for %s.", e.Op, path, s.Agent),
				Safer: "Keep to " + strings.Join(agent.Scope, ", ") + ".",
			})
		}
		if len(agent.Effects) > 0 && !slices.Contains(agent.Effects, e.Op) {
			findings = append(findings, action.Finding{
				Rule: "SNAFT-041-PURPOSE", Answer: action.Ask, Op: e.Op, Target: e.Object(),
				Loss:  fmt.Sprintf("The agent %s is not registered to %s.", s.Agent, strings.TrimSpace(string(e.Op)+" "+e.Object())),
				Safer: strings.TrimSpace(fmt.Sprintf("Keep to %v. %s", agent.Effects, agent.Purpose)),
			})
		}
	}
	return findings
}

func resolve(scope []string, home string) []string {
	dirs := make([]string, len(scope))
	for i, dir := range scope {
		if rest, ok := strings.CutPrefix(dir, "~/"); ok {
			dir = filepath.Join(home, rest)
		}
		dirs[i] = filepath.Clean(dir)
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			dirs[i] = resolved
		}
	}
	return dirs
}

// outside returns a path that the effect changes beyond the scope, if one is set.
func outside(scope []string, e action.Effect) (string, bool) {
	if len(scope) == 0 || !e.Op.Changes() || e.Op == action.Run || e.Op.Outward() {
		return "", false
	}
	for _, path := range []string{e.Path, e.From} {
		if path != "" && !slices.ContainsFunc(scope, func(dir string) bool { return action.Within(path, dir) }) {
			return path, true
		}
	}
	return "", false
}
