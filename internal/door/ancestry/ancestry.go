// Package ancestry tells the person's processes from their agents'.
//
// A process that runs belay-hook is a guarded host, and whatever descends from
// it is its agent. This stops accidents and casual evasion. It does not stop a
// program that detaches itself in order to pass for the person.
package ancestry

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/atomicfile"
	"github.com/belay-dev/belay/internal/process"
)

// A Host is a process that runs a guarded agent.
type Host struct {
	process.ID
	// Program is the short name of its program.
	Program string `json:"program"`
	// Caller is who it last spoke for.
	Caller action.Caller `json:"caller"`
	// Agent is the name of a supervised agent, by which it can be stopped without the database.
	Agent string `json:"agent,omitempty"`
	// Nested reports that another guarded agent started it.
	Nested bool `json:"nested,omitempty"`
	// Speaks reports that it asked to be guarded, and that it speaks to the API
	// itself for its sessions and for the person.
	Speaks bool `json:"speaks,omitempty"`
	// Room reports that it is a part of a task, which nobody sits in front of.
	Room bool `json:"room,omitempty"`
	// Child is set for a `belay run`, and is the agent that it started.
	// Supervisor is set for that agent.
	Child      process.ID `json:"child,omitzero"`
	Supervisor process.ID `json:"supervisor,omitzero"`
}

// Hosts is the set of guarded hosts on this machine. It outlasts the daemon.
type Hosts struct {
	file string

	mu    sync.Mutex
	known map[process.ID]Host
	// unsaved reports that the file lacks a host, as it could not be written.
	unsaved bool
}

// Open returns the hosts that are kept in a state directory.
func Open(state string) (*Hosts, error) {
	h := &Hosts{file: filepath.Join(state, "hosts.json"), known: map[process.ID]Host{}}
	text, err := os.ReadFile(h.file)
	if errors.Is(err, fs.ErrNotExist) {
		return h, nil
	}
	var kept []Host
	if err == nil {
		err = json.Unmarshal(text, &kept)
	}
	if err != nil {
		return nil, errors.New(h.file + " cannot be read; remove it: " + err.Error())
	}
	for _, host := range kept {
		h.known[host.ID] = host
	}
	return h, nil
}

func (h *Hosts) find(p process.Process) (Host, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	host, ok := h.known[p.ID]
	return host, ok
}

// Guard notes that a process hosts the caller's agent.
func (h *Hosts) Guard(host Host) error {
	host.Caller.Env, host.Caller.Parent, host.Caller.ContextUse = nil, "", 0
	h.mu.Lock()
	defer h.mu.Unlock()
	_, known := h.known[host.ID]
	h.known[host.ID] = host
	if known && !h.unsaved {
		return nil
	}
	text, err := json.Marshal(h.running())
	if err == nil {
		atomicfile.Clean(h.file)
		err = atomicfile.Write(h.file, text, 0o600)
	}
	h.unsaved = err != nil
	return err
}

// Running returns the hosts that still run, oldest first.
func (h *Hosts) Running() []Host {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.running()
}

func (h *Hosts) running() []Host {
	maps.DeleteFunc(h.known, func(id process.ID, _ Host) bool { return !id.Alive() })
	return slices.SortedFunc(maps.Values(h.known), func(a, b Host) int { return int(a.Start - b.Start) })
}

// maxDepth bounds a walk up the process tree.
const maxDepth = 256

// Inside returns the nearest guarded host that a process is, or descends from.
// It fails if the process itself cannot be seen.
func (h *Hosts) Inside(pid int) (host Host, inside bool, err error) {
	lineage, err := Lineage(pid)
	host, inside = h.Nearest(lineage)
	return host, inside, err
}

// Lineage returns a process and its ancestors, nearest first.
func Lineage(pid int) ([]process.Process, error) {
	p, err := process.Find(pid)
	if err != nil {
		return nil, err
	}
	var lineage []process.Process
	for more := true; more; p, more = parentOf(p) {
		if lineage = append(lineage, p); len(lineage) > maxDepth {
			return lineage, errors.New("the process has too many ancestors")
		}
	}
	return lineage, nil
}

// Nearest returns the first guarded host in a lineage.
func (h *Hosts) Nearest(lineage []process.Process) (Host, bool) {
	for _, p := range lineage {
		if host, ok := h.find(p); ok {
			return host, true
		}
	}
	return Host{}, false
}

// parentOf fails at the top of the tree, and at an ancestor that another user hides.
func parentOf(p process.Process) (process.Process, bool) {
	parent, err := process.Find(p.Parent)
	return parent, err == nil
}
