// Package stops keeps the stops that could not be recorded, because the daemon
// or its database was down. Each is a file in the state directory, which any of
// the user's processes can write. The gate records them before any other change,
// so a stop holds from the moment that its file is there.
package stops

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/atomicfile"
)

// A Request is a stop as it was asked for. The zero Request stops all agents.
type Request struct {
	// Name is an agent's or a host's.
	Name string `json:"name,omitempty"`
	// Reason must be redacted already.
	Reason string `json:"reason,omitempty"`
	// Self is set in place of Name by an agent that stops itself.
	Self *action.Caller `json:"self,omitempty"`
}

// Covers reports whether the stop holds a caller, as far as that can be told without
// the database. agent is the name that Belay has given the caller, if it is known.
func (r Request) Covers(c action.Caller, agent string) bool {
	if r.Self != nil {
		return c.Agent == r.Self.Agent && (c.Agent != "" || c.Host == r.Self.Host && c.Session == r.Self.Session)
	}
	return r.Name == "" || slices.Contains([]string{agent, c.Agent, c.Host}, r.Name)
}

// Whom says in words whom the stop holds.
func (r Request) Whom() string {
	switch {
	case r.Self != nil:
		return "this agent"
	case r.Name == "":
		return "all agents"
	}
	return r.Name
}

// A Pending stop waits in a file.
type Pending struct {
	Request
	path string
}

func dirIn(state string) string { return filepath.Join(state, "stops") }

// Add saves a stop. It is on disk when Add returns.
func Add(state string, r Request) (err error) {
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	// The daemon removes the directory when it is empty, perhaps just now.
	for range 3 {
		if err = os.MkdirAll(dirIn(state), 0o700); err == nil {
			err = atomicfile.Write(filepath.Join(dirIn(state), rand.Text()+".json"), text, 0o600)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return err
}

// List returns the stops that wait. With none it costs one failed system call.
// A file that was damaged stops all agents.
func List(state string) (all []Pending, err error) {
	entries, err := os.ReadDir(dirIn(state))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue // it is still being written
		}
		p := Pending{path: filepath.Join(dirIn(state), entry.Name())}
		text, err := os.ReadFile(p.path)
		if errors.Is(err, fs.ErrNotExist) {
			continue // it has just been recorded
		}
		if json.Unmarshal(text, &p.Request) != nil {
			p.Request = Request{}
		}
		all = append(all, p)
	}
	return all, err
}

// Remove deletes the file of a stop that has been recorded.
func (p Pending) Remove() error {
	if err := os.Remove(p.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_ = os.Remove(filepath.Dir(p.path)) // it fails while others wait
	return nil
}
