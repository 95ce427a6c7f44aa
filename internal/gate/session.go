package gate

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/judge/trust"
	"github.com/belay-dev/belay/internal/state/store"
)

// Limits on what a caller says of itself, in bytes.
const (
	maxName = 128
	maxDir  = 4096
)

// maxDirs is how many directories a caller may add to its project, or have in its scope.
const maxDirs = 1000

// CheckCaller returns what keeps the gate from placing a caller.
func CheckCaller(c *action.Caller) error {
	switch {
	case c.Host == "":
		return errors.New("the event names no host")
	case len(c.Agent) > maxName || len(c.Host) > maxName:
		return fmt.Errorf("the agent's or host's name is over the limit of %d bytes", maxName)
	case len(c.Dir) > maxDir:
		return fmt.Errorf("the working directory is over the limit of %d bytes", maxDir)
	case max(len(c.Added), len(c.Role.Scope)) > maxDirs:
		return fmt.Errorf("the added directories, or those of the scope, are over the limit of %d", maxDirs)
	case !filepath.IsAbs(c.Dir) || strings.ContainsRune(c.Dir, 0):
		return fmt.Errorf("the working directory %.80q is not an absolute path", c.Dir)
	case action.Printable(c.Host) != c.Host || strings.ContainsRune(c.Agent, 0) || strings.ToValidUTF8(c.Agent, "") != c.Agent:
		return errors.New("the agent's or host's name is not text")
	}
	return c.Role.Check()
}

// key returns a keyed digest of the parts, as text.
func (g *Gate) key(parts ...string) string {
	sum := g.store.Digest(parts...)
	return hex.EncodeToString(sum[:])
}

// meet finds the caller's session, agent and directives, and reports which of
// the first two it had to make up.
func (v *visit) meet(c *action.Caller) (newSession, newAgent bool) {
	v.caller = c
	v.session, newSession = v.conversation(c)
	if v.agent = v.Agent(v.session.Agent); v.agent == nil {
		v.agent, newAgent = v.newAgent(), true
	}
	v.directives = v.Binding(v.session)
	return newSession, newAgent
}

func (g *Gate) sessionID(c *action.Caller, name string) string {
	if name == "" {
		// A caller without sessions has one for each place that it works in.
		return g.key("place", c.Host, c.Agent, c.Dir)
	}
	return g.key("session", c.Host, c.Agent, name)
}

// conversation returns the session that the caller is in, or is a sub-agent of.
func (v *visit) conversation(c *action.Caller) (s *store.Session, isNew bool) {
	name := c.Session
	if c.Parent != "" {
		name = c.Parent
	}
	id := v.gate.sessionID(c, name)
	if s = v.Session(id); s != nil && s.Part != "" {
		s = v.Session(s.Part)
	}
	if s != nil {
		return s, false
	}
	s = &store.Session{ID: id, Name: excerpt(name, maxName), Host: c.Host, Project: projectAt(c.Dir), Started: v.now, Seen: v.now}
	if s.Agent = v.gate.namedAgent(c.Agent); c.Agent == "" {
		s.Agent = v.gate.key("agent", c.Host, s.Project.Root)[:16]
	}
	return s, true
}

// namedAgent returns the id of the agent that calls by a name of its own.
func (g *Gate) namedAgent(name string) string { return g.key("agent", name)[:16] }

func projectAt(dir string) action.Project {
	dir = realPath(dir)
	if w, ok := git.Find(dir); ok {
		return action.Project{Root: w.Main(), Git: w.Common}
	}
	return action.Project{Root: dir}
}

func (v *visit) newAgent() *store.Agent {
	s := v.session
	a := &store.Agent{ID: s.Agent, Name: v.caller.Agent, Host: s.Host, Project: s.Project.Root, Standing: trust.New(v.now)}
	if a.Name == "" {
		a.Name = strings.ToValidUTF8(s.Host+"/"+strings.Trim(filepath.Base(s.Project.Root), "/"), "?")
		a.Stranger = v.bannedIn(s.Host) != nil
	}
	if v.AgentNamed(a.Name) != nil {
		a.Name += "-" + a.ID[:6]
	}
	return a
}

// arrive notes that the session and its agent are active.
func (v *visit) arrive() {
	s, c := v.session, v.caller
	if c.Parent != "" && c.Session != c.Parent {
		if id := v.gate.sessionID(c, c.Session); id != s.ID && v.Session(id) == nil {
			v.PutSession(&store.Session{ID: id, Part: s.ID})
		}
	}
	if s.Name == s.ID { // it was erased
		s.Name = excerpt(cmp.Or(c.Parent, c.Session), maxName)
	}
	if v.agent.Host == "" { // the person named it before it called
		v.agent.Host, v.agent.Project = s.Host, s.Project.Root
	}
	v.noticeGaps()
	if v.now.Sub(s.Seen).Abs() >= time.Minute {
		s.Seen = v.now
	}
	v.fade()
}

// scene returns what the judges know of the caller's surroundings.
func (g *Gate) scene(c *action.Caller, s *store.Session) *action.Scene {
	home := c.Env.Get("HOME")
	if !filepath.IsAbs(home) {
		home = g.options.Home
	}
	scene := &action.Scene{
		Home: realPath(home), Project: s.Project, Own: g.options.Own, Started: s.Started,
		Record: record{g, s},
	}
	scene.Project.Added = realPaths(slices.DeleteFunc(slices.Clone(c.Added), func(dir string) bool { return !filepath.IsAbs(dir) }))
	return scene
}
