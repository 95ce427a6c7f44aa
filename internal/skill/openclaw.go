package skill

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// An openClaw is one installation of OpenClaw, as its default agent sees it.
type openClaw struct {
	env         action.Env
	home, state string
	config      node
}

func openClawIn(env action.Env) (o openClaw, err error) {
	o = openClaw{env: env, home: env.Get("HOME")}
	o.home = cmp.Or(o.expand(env.Get("OPENCLAW_HOME")), o.home)
	o.state = o.home + "/.openclaw"
	if profile := env.Get("OPENCLAW_PROFILE"); profile != "" && profile != "default" {
		o.state += "-" + profile
	}
	o.state = filepath.Clean(cmp.Or(o.expand(env.Get("OPENCLAW_STATE_DIR")), o.state))
	o.config, err = readNode(cmp.Or(o.expand(env.Get("OPENCLAW_CONFIG_PATH")), o.state+"/openclaw.json"))
	return o, err
}

func (o openClaw) expand(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return o.home + path[1:]
	}
	return path
}

// agent returns the default agent's id, and its setting or else the default one.
func (o openClaw) agent(setting string) (id string, value node) {
	id, entries := "main", o.config.at("agents", "entries")
	for name := range entries.members() {
		if len(entries.members()) == 1 || entries.at(name, "default").truthy() {
			id = name
		}
	}
	return id, entries.at(id, setting).or(o.config.at("agents", "defaults", setting))
}

// roots returns where OpenClaw looks, highest precedence first, and which of
// them holds the skills that it ships with.
func (o openClaw) roots() (roots []string, bundled string) {
	id, setting := o.agent("workspace")
	workspace := o.expand(cmp.Or(setting.text(), o.env.Get("OPENCLAW_WORKSPACE_DIR"), o.state+"/workspace"))
	roots = []string{workspace + "/skills", workspace + "/.agents/skills"}
	if o.state == filepath.Join(o.home, ".openclaw") {
		roots = append(roots, o.home+"/.agents/skills")
	}
	bundled = o.env.Get("OPENCLAW_BUNDLED_SKILLS_DIR")
	if program, err := filepath.EvalSymlinks(o.which("openclaw")); bundled == "" && err == nil && filepath.IsAbs(program) {
		bundled = filepath.Join(filepath.Dir(program), "skills")
	}
	roots = append(roots, o.state+"/skills", filepath.Join(o.state, "agents", id, "agent/workshop-skills"), bundled)
	for _, extra := range o.config.at("skills", "load", "extraDirs").list() {
		roots = append(roots, o.expand(extra))
	}
	return append(roots, o.state+"/plugin-skills"), bundled
}

func (o openClaw) skills() (found []Found) {
	seen := map[string]bool{}
	roots, bundled := o.roots()
	for _, root := range roots {
		dirs := []string{root}
		if root == "" || !isSkill(root) {
			dirs = folders(root, maxDepth, seen)
		}
		for _, dir := range dirs {
			f := look("openclaw", dir)
			if f.Blocked == nil && f.Description == "" {
				f.Blocked = []string{manifestFile + ": it has no description"}
			}
			f.broken = f.Blocked != nil
			f.Blocked = append(f.Blocked, o.switchedOff(&f.Manifest, root == bundled)...)
			found = append(found, f)
		}
	}
	return found
}

func (m *Manifest) configKey() string { return cmp.Or(m.needs.at("skillKey").text(), m.Name) }

// switchedOff returns the settings that keep a skill from the agent.
func (o openClaw) switchedOff(m *Manifest, bundled bool) (why []string) {
	if o.config.at("skills", "entries", m.configKey(), "enabled").value == false {
		why = append(why, "skills.entries."+m.configKey()+".enabled is false")
	}
	if allowed := o.config.at("skills", "allowBundled").list(); bundled && allowed != nil && !slices.Contains(allowed, m.Name) && !slices.Contains(allowed, m.configKey()) {
		why = append(why, "not in skills.allowBundled")
	}
	if id, allowed := o.agent("skills"); allowed.value != nil && !slices.Contains(allowed.list(), m.Name) {
		why = append(why, "not among the skills of agent "+id)
	}
	return why
}

// missing returns the requirements of a skill that are not met.
func (o openClaw) missing(m *Manifest) (why []string) {
	if systems := m.needs.at("os").list(); systems != nil && !slices.Contains(systems, runtime.GOOS) {
		why = append(why, "needs OS "+strings.Join(systems, " or "))
	}
	if m.needs.at("always").value == true {
		return why
	}
	requires, entry := m.needs.at("requires"), o.config.at("skills", "entries", m.configKey())
	installed := func(name string) bool { return o.which(name) != "" }
	need := func(key, noun string, has func(string) bool) {
		for _, name := range slices.DeleteFunc(requires.at(key).list(), has) {
			why = append(why, "needs "+noun+" "+name)
		}
	}
	need("bins", "binary", installed)
	if choices := requires.at("anyBins").list(); choices != nil && !slices.ContainsFunc(choices, installed) {
		why = append(why, "needs binary "+strings.Join(choices, " or "))
	}
	need("env", "variable", func(name string) bool {
		return strings.TrimSpace(o.env.Get(name)) != "" || entry.at("env", name).truthy() || name == m.needs.at("primaryEnv").text() && entry.at("apiKey").truthy()
	})
	need("config", "config key", func(key string) bool {
		byDefault := key == "browser.enabled" || key == "browser.evaluateEnabled"
		return o.config.at(strings.Split(key, ".")...).or(node{byDefault}).truthy()
	})
	return why
}

// which returns the path of a program on the PATH, or "".
func (o openClaw) which(name string) string {
	for _, dir := range filepath.SplitList(o.env.Get("PATH")) {
		if path, err := exec.LookPath(dir + "/" + name); err == nil {
			return path
		}
	}
	return ""
}
