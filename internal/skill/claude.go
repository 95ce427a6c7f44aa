package skill

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// A place is where Claude Code looks. A plugin's skills have its name as a prefix.
type place struct{ root, prefix string }

// claudePlaces returns the organisation's, the person's, the project's and the
// plugins' places, in that order of precedence.
func claudePlaces(env action.Env, dir string) []place {
	managed, own := "/etc/claude-code", cmp.Or(env.Get("CLAUDE_CONFIG_DIR"), env.Get("HOME")+"/.claude")
	if runtime.GOOS == "darwin" {
		managed = "/Library/Application Support/ClaudeCode"
	}
	places := []place{{root: managed + "/.claude/skills"}, {root: own + "/skills"}}
	// The agent may have left the directory in which it was started.
	for _, at := range []string{env.Get("CLAUDE_PROJECT_DIR"), dir} {
		for ; at != env.Get("HOME") && filepath.IsAbs(at) && at != "/"; at = filepath.Dir(at) {
			places = append(places, place{root: at + "/.claude/skills"})
			if _, err := os.Lstat(at + "/.git"); err == nil {
				break
			}
		}
	}
	installed, _ := readNode(own + "/plugins/installed_plugins.json") // nor can Claude Code load them
	plugins := installed.at("plugins")
	for _, id := range slices.Sorted(maps.Keys(plugins.members())) {
		name, _, _ := strings.Cut(id, "@")
		copies, _ := plugins.at(id).value.([]any)
		for _, value := range copies {
			n := node{value}
			if project := n.at("projectPath").text(); project == "" || action.Within(dir, project) {
				places = append(places, place{n.at("installPath").text() + "/skills", name + ":"})
			}
		}
	}
	return places
}

// claudeSkills returns Claude Code's skills, which go by their folders' names.
func claudeSkills(env action.Env, dir string) (found []Found) {
	seen := map[string]bool{}
	for _, p := range claudePlaces(env, dir) {
		for _, folder := range folders(p.root, 1, seen) {
			f := look("claude-code", folder)
			f.Name = p.prefix + filepath.Base(folder)
			found = append(found, f)
		}
	}
	return found
}

// Invoked returns the skill that Claude Code's Skill tool takes for a name, or nil
// if there is none.
func Invoked(env action.Env, dir, name string) *action.Skill {
	folder := claudeFolder(claudePlaces(env, dir), strings.TrimPrefix(strings.TrimSpace(name), "/"))
	if folder == "" {
		return nil
	}
	s := Look(folder)
	s.ByHost = true
	return &s
}

// claudeFolder finds a skill by its folder's name, or else by its manifest's.
func claudeFolder(places []place, name string) string {
	for _, p := range places {
		if base, ok := strings.CutPrefix(name, p.prefix); ok && filepath.IsLocal(base) && isSkill(filepath.Join(p.root, base)) {
			return filepath.Join(p.root, base)
		}
	}
	for _, p := range places {
		for _, folder := range folders(p.root, 1, map[string]bool{}) {
			if look("", folder).Name == strings.TrimPrefix(name, p.prefix) {
				return folder
			}
		}
	}
	return ""
}
