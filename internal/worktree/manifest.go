package worktree

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/vault"
)

// A manifest is what a snapshot leads to. There are three sorts:
//
//   - An open one lists in Changes what the Trees held Before a call. Whatever
//     lies in them and is not listed was absent.
//   - A checkpoint is an open one of a whole worktree, or else lists what things
//     hold After the changes since its Parent.
//   - A sealed one lists what a call changed.
type manifest struct {
	Home name `json:"home,omitempty"`
	// Taken is when the disk was looked at.
	Taken   time.Time  `json:"taken,omitzero"`
	Trees   []name     `json:"trees,omitempty"`
	Changes []change   `json:"changes,omitempty"`
	Repos   []checkout `json:"repos,omitempty"`
	// Skipped are the places in which changes are not known.
	Skipped []omission `json:"skipped,omitempty"`

	// These belong to an open manifest. Named are the paths that the call names,
	// which the Trees hold, and Disposable is as in [action.Kept].
	Intent      Intent       `json:"intent,omitzero"`
	Named       []name       `json:"named,omitempty"`
	Disposable  []name       `json:"disposable,omitempty"`
	Checkpoints []checkpoint `json:"checkpoints,omitempty"`
	Parent      string       `json:"parent,omitempty"`

	// These belong to a sealed one. Tips gives, for each commit that the call
	// made a ref's tip, the tip that it replaced.
	Packs []pack            `json:"packs,omitempty"`
	Tips  map[string]string `json:"tips,omitempty"`
	// Lost are the files and trees that the call may have taken away unsaved.
	Lost []name `json:"lost,omitempty"`
}

// A checkpoint names the manifest of a worktree at one moment.
type checkpoint struct {
	Root name   `json:"root"`
	Sum  string `json:"sum"`
}

// A checkout is a worktree whose files a snapshot leaves to git, or whose git
// state it holds.
type checkout struct {
	Root name `json:"root"`
	// Common is the repository's git directory.
	Common name `json:"common,omitempty"`
	// Head is what was checked out after the call, in a sealed manifest.
	Head name `json:"head,omitempty"`
	// Listing lists the index, in an open manifest that holds the git state.
	Listing *name `json:"listing,omitempty"`

	// Index names a copy of the listing, in the first format; see [Keeper.migrate].
	Index   string `json:"index,omitempty"`
	Shallow bool   `json:"shallow,omitempty"`
}

// A pack names a copy of commits and blobs that git may prune. Without a Sum
// they were too large to copy, and only the mirror has them.
type pack struct {
	Repo name   `json:"repo"`
	Sum  string `json:"sum"`
}

// An omission is a tree or a worktree that a snapshot leaves out.
type omission struct {
	What name `json:"what"`
	Why  name `json:"why"`
}

func (o omission) String() string {
	return action.Printable(fmt.Sprintf("%s was not saved: %s", o.What, o.Why))
}

// snapshot stores a manifest, unless it is small enough to be carried.
func (m *manifest) snapshot(b *vault.Batch, sealed bool) (*Snapshot, error) {
	s := &Snapshot{Sealed: sealed}
	if sealed {
		s.Changes = len(m.Changes)
	}
	text, err := json.Marshal(m)
	if err != nil || len(text) <= maxInline {
		s.Inline = text
		return s, err
	}
	s.Manifest, err = putManifest(b, text)
	return s, err
}

// store stores a manifest, and returns its name.
func (m *manifest) store(b *vault.Batch) (string, error) {
	text, err := json.Marshal(m)
	if err != nil {
		return "", err
	}
	return putManifest(b, text)
}

func putManifest(b *vault.Batch, text []byte) (string, error) {
	if len(text) <= maxPlain {
		return b.Put(text)
	}
	var small bytes.Buffer
	w, _ := gzip.NewWriterLevel(&small, gzip.BestSpeed) // the level is valid
	if _, err := w.Write(text); errors.Join(err, w.Close()) != nil {
		return "", err
	}
	return b.Put(small.Bytes())
}

// manifestText returns a snapshot's manifest as JSON.
func (k *Keeper) manifestText(s *Snapshot) ([]byte, error) {
	if s.Manifest == "" {
		return s.Inline, nil
	}
	text, err := k.vault.Read(s.Manifest)
	if err != nil || bytes.HasPrefix(text, []byte("{")) {
		return text, err
	}
	r, err := gzip.NewReader(bytes.NewReader(text))
	if err != nil {
		return nil, vault.ErrDamaged
	}
	return io.ReadAll(r)
}

func (k *Keeper) load(s *Snapshot) (*manifest, error) {
	text, err := k.manifestText(s)
	if err != nil {
		return nil, err
	}
	m := new(manifest)
	if err := json.Unmarshal(text, m); err != nil {
		return nil, fmt.Errorf("%w: %w", vault.ErrDamaged, err)
	}
	return m, nil
}
