package undo

import (
	"encoding/json"
	"fmt"
	"time"
)

// A Snapshot is a small JSON value from which its vault can undo one call. It
// holds no file's contents.
type Snapshot struct {
	// Sealed reports that the snapshot knows what the call changed.
	Sealed bool `json:"sealed,omitempty"`
	// Changes is how many things the call changed, once sealed.
	Changes int `json:"changes,omitempty"`
	// Partial reports that something was left out because it was not cheap.
	Partial bool `json:"partial,omitempty"`
	// Large reports that sealing takes too long to keep an agent waiting.
	Large bool `json:"large,omitempty"`

	// Either the manifest is Inline, or it is the vault's object Manifest.
	Inline   json.RawMessage `json:"inline,omitempty"`
	Manifest string          `json:"manifest,omitempty"`
}

// A manifest lists what a snapshot holds.
type manifest struct {
	Home name `json:"home,omitempty"`
	// Taken is when the capture began, by the file system's clock.
	Taken time.Time `json:"taken,omitzero"`
	// Trees are the paths under which whatever is not listed was absent.
	Trees []name `json:"trees,omitempty"`
	// Repos are the worktrees in which whatever is not listed was as in the index.
	Repos   []checkout `json:"repos,omitempty"`
	Packs   []pack     `json:"packs,omitempty"`
	Changes []change   `json:"changes,omitempty"`
	Skipped []omission `json:"skipped,omitempty"`
	// Lost are the files and trees that the call may have taken away unsaved.
	Lost []name `json:"lost,omitempty"`
}

// objects returns the objects that the manifest names.
func (m *manifest) objects() (sums []string) {
	for _, c := range m.Changes {
		sums = append(sums, c.Before.Sum, c.After.Sum)
	}
	for _, r := range m.Repos {
		sums = append(sums, r.Index)
	}
	for _, p := range m.Packs {
		sums = append(sums, p.Sum)
	}
	return sums
}

// A checkout is a worktree whose state a snapshot holds.
type checkout struct {
	Root name `json:"root"`
	// Index is the object that lists the index.
	Index string `json:"index"`
	// Shallow reports that its files were not looked at.
	Shallow bool `json:"shallow,omitempty"`
	// Unseen are the ignored files and trees, and the repositories inside.
	Unseen []name `json:"unseen,omitempty"`
}

// A pack is an object that holds commits and blobs which git may prune.
type pack struct {
	Repo name   `json:"repo"`
	Sum  string `json:"sum"`
}

// An omission is a tree or a worktree that a snapshot leaves out.
type omission struct {
	What name `json:"what"`
	Why  name `json:"why"`
}

func (m *manifest) skip(what string, why error) {
	m.Skipped = append(m.Skipped, omission{name(what), name(why.Error())})
}

// list records s as what was there before the call.
func (m *manifest) list(s state) {
	for _, k := range sorted(s) {
		m.Changes = append(m.Changes, change{key: k, Before: s[k]})
	}
}

// save turns a manifest into a snapshot.
func (b *batch) save(m *manifest, sealed bool) (*Snapshot, error) {
	s := &Snapshot{Sealed: sealed, Partial: len(m.Skipped) > 0}
	if sealed {
		s.Changes = len(m.Changes)
	}
	text, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	if len(text) <= maxInline {
		s.Inline = text
		return s, nil
	}
	s.Manifest, err = b.put(text)
	return s, err
}

func (v *Vault) load(s *Snapshot) (*manifest, error) {
	text := []byte(s.Inline)
	if s.Manifest != "" {
		var err error
		if text, err = v.read(s.Manifest); err != nil {
			return nil, err
		}
	}
	m := new(manifest)
	if err := json.Unmarshal(text, m); err != nil {
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	}
	return m, nil
}
